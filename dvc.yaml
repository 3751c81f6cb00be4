# params.yaml lists the studies. `configure` writes each one's settings to data/settings/, with a fingerprint of the
# code that each of its steps runs. A later stage tracks its own fingerprint, and only the settings that it reads.
vars:
  - {transformers: {}, tables: {}, classifiers: {}}  # so that params.yaml may leave a section out

stages:
  configure:
    cmd: python -m stages.configure
    deps: [params.yaml, conf, pipeline, stages, data/raw]  # a test_file, a file of answers or start_from lies there
    outs: [data/settings: {cache: false}]  # so that the run cache never skips the removal of leftovers

  # The chapter

  body_fat:
    cmd: python -m stages.body_fat
    deps: [pipeline, stages/body_fat.py]
    outs: [data/raw/body-fat.xlsx: {cache: false, persist: true}]  # the user's once it exists

  prepare_table:
    foreach: ${tables}
    do:
      cmd: python -m stages.step ${key} prepare
      params: ["data/settings/${key}.json": [code.prepare, file, target, reading, splits, seed]]
      deps: ["${item.file}"]
      outs: ["data/results/${key}/prepared"]
  train_table:
    foreach: ${tables}
    do: &train_network
      cmd: python -m stages.step ${key} train
      params: ["data/settings/${key}.json": [code.train, network, seed, device]]
      deps: ["data/results/${key}/prepared"]
      outs: ["data/results/${key}/training"]
  attribute_table:
    foreach: ${tables}
    do:
      cmd: python -m stages.step ${key} attribute
      params: ["data/settings/${key}.json": [code.attribute, attribution, seed]]
      deps: ["data/results/${key}/prepared", "data/results/${key}/training"]
      outs: ["data/results/${key}/attribution"]
  present_table:
    foreach: ${tables}
    do: &present
      cmd: python -m stages.step ${key} present
      deps: ["data/settings/${key}.json", "data/results/${key}"]
      outs: ["data/reports/${key}", "reports/figures/${key}", "reports/downloads/${key}"]

  make_points:
    foreach: ${classifiers}
    do:
      cmd: python -m stages.step ${key} prepare
      params: ["data/settings/${key}.json": [code.prepare, points, seed]]
      outs: ["data/results/${key}/prepared"]
  train_classifier:
    foreach: ${classifiers}
    do: *train_network
  present_classifier:
    foreach: ${classifiers}
    do: *present

  flats:
    cmd: python -m stages.flats
    params: [data/settings/studies.json: [code.flats, figure_format]]
    outs: [data/reports/flats, reports/figures/flats]

  # The thesis: one transformer for each of modular.seeds, and then the same steps for the named ones

  train:
    matrix: &seeds {study: [modular], seed: "${modular.seeds}"}
    <<: &train
      cmd: python -m stages.step ${key} train
      params: ["data/settings/${key}.json": [code.train, task, model, training, seed, device]]
      outs: ["data/results/${key}/training"]
  analyze:
    matrix: *seeds
    <<: &analyze
      cmd: python -m stages.step ${key} analyze
      params: ["data/settings/${key}.json": [code.analyze, analysis]]
      deps: ["data/results/${key}/training"]
      outs: ["data/results/${key}/analysis"]
  hybridize:
    matrix: *seeds
    <<: &hybridize
      cmd: python -m stages.step ${key} hybridize
      params: ["data/settings/${key}.json": [code.hybridize, analysis, hybrids]]
      deps: ["data/results/${key}/training", "data/results/${key}/analysis"]
      outs: ["data/results/${key}/hybrids"]
  present:
    matrix: *seeds
    <<: *present

  train_transformer: {foreach: "${transformers}", do: *train}
  analyze_transformer: {foreach: "${transformers}", do: *analyze}
  hybridize_transformer: {foreach: "${transformers}", do: *hybridize}
  present_transformer: {foreach: "${transformers}", do: *present}

  # Every study together

  report:
    cmd: python -m stages.report
    deps: [data/settings, data/reports, reports/figures, reports/downloads]
    outs:
      - reports/index.html
      - reports/overview
      - reports/claims.json: {cache: false}
      - reports/grokking.csv: {cache: false}
    metrics:
      - reports/metrics.json: {cache: false}
  track:
    cmd: python -m stages.track
    deps: [data/settings, data/reports, reports/figures, reports/downloads, reports/metrics.json]
    outs: [data/tracked.json: {cache: false}]  # so that neither a clone nor the run cache skips this stage

plots:
  - loss:
      template: linear
      title: Loss of the first transformer
      x: epoch
      y:
        reports/grokking.csv: [log10_train_loss, log10_test_loss]
      y_label: log10 of the loss
  - accuracy:
      template: linear
      title: Accuracy of the first transformer
      x: epoch
      y:
        reports/grokking.csv: [train_accuracy, test_accuracy]
      y_label: accuracy
