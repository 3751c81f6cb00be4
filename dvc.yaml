# Each stage's deps are its inputs, then the code that it imports; tests/project/test_dvc_yaml.py checks them.
# Studies are listed in params.yaml. `configure` resolves their settings, and later stages track their own keys.
stages:
  configure:
    cmd: python -m stages.configure
    deps: [
      params.yaml, conf,
      stages/__init__.py, stages/configure.py, pipeline/__init__.py, pipeline/errors.py, pipeline/files.py,
      pipeline/program.py, pipeline/validation.py, pipeline/workspace.py, pipeline/attribution/settings.py,
      pipeline/circuits/settings.py, pipeline/configuration/compose.py, pipeline/configuration/keys.py,
      pipeline/configuration/params.py, pipeline/configuration/schema.py, pipeline/modular/settings.py,
      pipeline/networks/settings.py, pipeline/studies/study.py, pipeline/studies/classifier/settings.py,
      pipeline/studies/table/settings.py, pipeline/tables/settings.py]
    outs:
      - data/settings: {cache: false}  # so that the run cache never skips the removal of leftovers

  # The chapter

  body_fat:
    cmd: python -m stages.body_fat
    deps: [
      stages/__init__.py, stages/body_fat.py, pipeline/__init__.py, pipeline/errors.py, pipeline/files.py,
      pipeline/program.py, pipeline/tables/datasets.py, pipeline/tables/workbook.py]
    outs:
      - data/raw/body-fat.xlsx: {cache: false, persist: true}  # the user's once it exists

  prepare_table:
    foreach: ${tables}
    do:
      cmd: python -m stages.prepare_table ${key}
      params:
        - data/settings/${key}.json: [file, target, reading, splits, seed]
      deps: [
        "${item.file}",
        stages/__init__.py, stages/prepare_table.py, stages/runner.py, pipeline/__init__.py,
        pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/networks/settings.py, pipeline/networks/weights.py,
        pipeline/studies/seeds.py, pipeline/studies/study.py, pipeline/studies/table/files.py,
        pipeline/studies/table/prepare.py, pipeline/studies/table/settings.py, pipeline/tables]
      outs:
        - data/results/${key}/prepared

  train_table:
    foreach: ${tables}
    do:
      cmd: python -m stages.train_table ${key}
      params:
        - data/settings/${key}.json: [network, seed, device]
      deps: [
        "data/results/${key}/prepared",
        stages/__init__.py, stages/runner.py, stages/train_table.py, pipeline/__init__.py,
        pipeline/devices.py, pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/workspace.py, pipeline/networks, pipeline/studies/bars.py,
        pipeline/studies/fitting.py, pipeline/studies/seeds.py, pipeline/studies/study.py,
        pipeline/studies/watch.py, pipeline/studies/table/files.py, pipeline/studies/table/train.py,
        pipeline/tables/cells.py, pipeline/tables/encoding.py, pipeline/tables/formats.py,
        pipeline/tables/limits.py, pipeline/tables/moments.py, pipeline/tables/names.py,
        pipeline/tables/numerals.py, pipeline/tables/settings.py, pipeline/tables/splitting.py,
        pipeline/tables/table.py, pipeline/tracking/live.py, pipeline/tracking/offline.py,
        pipeline/tracking/runs.py, pipeline/tracking/store.py]
      outs:
        - data/results/${key}/training

  attribute_table:
    foreach: ${tables}
    do:
      cmd: python -m stages.attribute_table ${key}
      params:
        - data/settings/${key}.json: [attribution, seed]
      deps: [
        "data/results/${key}/prepared", "data/results/${key}/training",
        stages/__init__.py, stages/attribute_table.py, stages/runner.py, pipeline/__init__.py,
        pipeline/compiled.py, pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/attribution, pipeline/networks/mlp.py, pipeline/networks/settings.py,
        pipeline/networks/weights.py, pipeline/studies/bars.py, pipeline/studies/study.py,
        pipeline/studies/table/attribute.py, pipeline/studies/table/explained.py,
        pipeline/studies/table/files.py, pipeline/tables/cells.py, pipeline/tables/encoding.py,
        pipeline/tables/formats.py, pipeline/tables/limits.py, pipeline/tables/moments.py,
        pipeline/tables/names.py, pipeline/tables/numerals.py, pipeline/tables/settings.py,
        pipeline/tables/splitting.py, pipeline/tables/table.py]
      outs:
        - data/results/${key}/attribution

  present_table:
    foreach: ${tables}
    do:
      cmd: python -m stages.present_table ${key}
      deps: [
        "data/settings/${key}.json", "data/results/${key}/prepared", "data/results/${key}/training",
        "data/results/${key}/attribution",
        stages/__init__.py, stages/present_table.py, stages/runner.py, pipeline/__init__.py,
        pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/attribution/results.py, pipeline/networks/settings.py,
        pipeline/networks/weights.py, pipeline/reporting/story.py, pipeline/reporting/words.py,
        pipeline/reporting/figures/attributions.py, pipeline/reporting/figures/scores.py,
        pipeline/reporting/figures/style.py, pipeline/studies/recording.py, pipeline/studies/study.py,
        pipeline/studies/table/claims.py, pipeline/studies/table/explained.py,
        pipeline/studies/table/files.py, pipeline/studies/table/findings.py,
        pipeline/studies/table/outcome.py, pipeline/studies/table/present.py,
        pipeline/studies/table/record.py, pipeline/studies/table/workbook.py, pipeline/tables/cells.py,
        pipeline/tables/encoding.py, pipeline/tables/formats.py, pipeline/tables/limits.py,
        pipeline/tables/moments.py, pipeline/tables/names.py, pipeline/tables/numerals.py,
        pipeline/tables/settings.py, pipeline/tables/splitting.py, pipeline/tables/table.py,
        pipeline/tables/workbook.py, pipeline/tracking/record.py]
      outs:
        - data/stories/${key}
        - reports/figures/${key}
        - reports/downloads/${key}

  make_points:
    foreach: ${classifiers}
    do:
      cmd: python -m stages.make_points ${key}
      params:
        - data/settings/${key}.json: [points, seed]
      deps: [
        stages/__init__.py, stages/make_points.py, stages/runner.py, pipeline/__init__.py, pipeline/errors.py,
        pipeline/files.py, pipeline/program.py, pipeline/storage.py, pipeline/validation.py,
        pipeline/networks/settings.py, pipeline/networks/weights.py, pipeline/studies/study.py,
        pipeline/studies/classifier/files.py, pipeline/studies/classifier/prepare.py,
        pipeline/studies/classifier/settings.py, pipeline/tables/points.py]
      outs:
        - data/results/${key}/prepared

  train_classifier:
    foreach: ${classifiers}
    do:
      cmd: python -m stages.train_classifier ${key}
      params:
        - data/settings/${key}.json: [network, seed, device]
      deps: [
        "data/results/${key}/prepared",
        stages/__init__.py, stages/runner.py, stages/train_classifier.py, pipeline/__init__.py,
        pipeline/devices.py, pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/workspace.py, pipeline/networks, pipeline/studies/bars.py,
        pipeline/studies/fitting.py, pipeline/studies/seeds.py, pipeline/studies/study.py,
        pipeline/studies/watch.py, pipeline/studies/classifier/files.py, pipeline/studies/classifier/train.py,
        pipeline/tracking/live.py, pipeline/tracking/offline.py, pipeline/tracking/runs.py,
        pipeline/tracking/store.py]
      outs:
        - data/results/${key}/training

  present_classifier:
    foreach: ${classifiers}
    do:
      cmd: python -m stages.present_classifier ${key}
      deps: [
        "data/settings/${key}.json", "data/results/${key}/prepared", "data/results/${key}/training",
        stages/__init__.py, stages/present_classifier.py, stages/runner.py, pipeline/__init__.py,
        pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/networks/settings.py, pipeline/networks/weights.py,
        pipeline/reporting/story.py, pipeline/reporting/words.py, pipeline/reporting/figures/planes.py,
        pipeline/reporting/figures/style.py, pipeline/studies/recording.py, pipeline/studies/study.py,
        pipeline/studies/classifier/claims.py, pipeline/studies/classifier/files.py,
        pipeline/studies/classifier/present.py, pipeline/studies/classifier/record.py,
        pipeline/tracking/record.py]
      outs:
        - data/stories/${key}
        - reports/figures/${key}
        - reports/downloads/${key}

  flats:
    cmd: python -m stages.flats
    deps: [
      stages/__init__.py, stages/flats.py, pipeline/__init__.py, pipeline/errors.py, pipeline/files.py,
      pipeline/program.py, pipeline/validation.py, pipeline/attribution/games.py, pipeline/reporting/story.py,
      pipeline/reporting/words.py, pipeline/reporting/figures/lattice.py, pipeline/reporting/figures/style.py,
      pipeline/studies/flats.py, pipeline/studies/study.py]
    outs:
      - data/stories/flats
      - reports/figures/flats

  # The thesis

  train_transformer:
    foreach: ${modular.seeds}
    do:
      cmd: python -m stages.train_transformer modular-${item}
      params:
        - data/settings/modular-${item}.json: [task, model, training, seed, device]
      deps: [
        stages/__init__.py, stages/runner.py, stages/train_transformer.py, pipeline/__init__.py,
        pipeline/compiled.py, pipeline/devices.py, pipeline/errors.py, pipeline/files.py, pipeline/program.py,
        pipeline/storage.py, pipeline/validation.py, pipeline/workspace.py, pipeline/modular,
        pipeline/studies/bars.py, pipeline/studies/study.py, pipeline/studies/watch.py,
        pipeline/studies/modular/files.py, pipeline/studies/modular/train.py, pipeline/tracking/live.py,
        pipeline/tracking/offline.py, pipeline/tracking/runs.py, pipeline/tracking/store.py]
      outs:
        - data/results/modular-${item}/training

  analyze_transformer:
    foreach: ${modular.seeds}
    do:
      cmd: python -m stages.analyze_transformer modular-${item}
      params:
        - data/settings/modular-${item}.json: [analysis]
      deps: [
        "data/results/modular-${item}/training",
        stages/__init__.py, stages/analyze_transformer.py, stages/runner.py, pipeline/__init__.py,
        pipeline/compiled.py, pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/attribution/games.py, pipeline/circuits/ablations.py,
        pipeline/circuits/analysis.py, pipeline/circuits/anatomy.py, pipeline/circuits/causal.py,
        pipeline/circuits/fourier.py, pipeline/circuits/grid.py, pipeline/circuits/progress.py,
        pipeline/circuits/results.py, pipeline/circuits/settings.py, pipeline/modular/checkpoints.py,
        pipeline/modular/folding.py, pipeline/modular/history.py, pipeline/modular/settings.py,
        pipeline/modular/task.py, pipeline/modular/tiles.py, pipeline/modular/transformer.py,
        pipeline/studies/bars.py, pipeline/studies/study.py, pipeline/studies/modular/analyze.py,
        pipeline/studies/modular/files.py]
      outs:
        - data/results/modular-${item}/analysis

  hybridize_transformer:
    foreach: ${modular.seeds}
    do:
      cmd: python -m stages.hybridize_transformer modular-${item}
      params:
        - data/settings/modular-${item}.json: [analysis, hybrids]
      deps: [
        "data/results/modular-${item}/training", "data/results/modular-${item}/analysis",
        stages/__init__.py, stages/hybridize_transformer.py, stages/runner.py, pipeline/__init__.py,
        pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/circuits/fourier.py, pipeline/circuits/grid.py,
        pipeline/circuits/hybrids.py, pipeline/circuits/results.py, pipeline/circuits/settings.py,
        pipeline/circuits/twins.py, pipeline/modular/checkpoints.py, pipeline/modular/history.py,
        pipeline/modular/settings.py, pipeline/modular/task.py, pipeline/modular/transformer.py,
        pipeline/studies/study.py, pipeline/studies/modular/files.py, pipeline/studies/modular/hybridize.py]
      outs:
        - data/results/modular-${item}/hybrids

  present_transformer:
    foreach: ${modular.seeds}
    do:
      cmd: python -m stages.present_transformer modular-${item}
      deps: [
        "data/settings/modular-${item}.json", "data/results/modular-${item}/training",
        "data/results/modular-${item}/analysis", "data/results/modular-${item}/hybrids",
        stages/__init__.py, stages/present_transformer.py, stages/runner.py, pipeline/__init__.py,
        pipeline/errors.py, pipeline/files.py, pipeline/program.py, pipeline/storage.py,
        pipeline/validation.py, pipeline/circuits/results.py, pipeline/circuits/script.py,
        pipeline/circuits/settings.py, pipeline/modular/history.py, pipeline/reporting/story.py,
        pipeline/reporting/words.py, pipeline/reporting/figures/anatomy.py,
        pipeline/reporting/figures/grokking.py, pipeline/reporting/figures/interventions.py,
        pipeline/reporting/figures/style.py, pipeline/studies/recording.py, pipeline/studies/study.py,
        pipeline/studies/modular/claims.py, pipeline/studies/modular/files.py,
        pipeline/studies/modular/findings.py, pipeline/studies/modular/outcome.py,
        pipeline/studies/modular/present.py, pipeline/studies/modular/record.py, pipeline/tracking/record.py]
      outs:
        - data/stories/modular-${item}
        - reports/figures/modular-${item}
        - reports/downloads/modular-${item}

  # Every study together

  report:
    cmd: python -m stages.report
    deps: [
      data/settings, data/stories, reports/figures,
      stages/__init__.py, stages/report.py, pipeline/__init__.py, pipeline/errors.py, pipeline/files.py,
      pipeline/program.py, pipeline/validation.py, pipeline/reporting/page.py, pipeline/reporting/story.py,
      pipeline/reporting/words.py, pipeline/studies/overview.py, pipeline/studies/study.py,
      pipeline/tracking/record.py, pipeline/reporting/page.html]
    outs:
      - reports/index.html
      - reports/claims.json: {cache: false}
      - reports/grokking.csv: {cache: false}
    metrics:
      - reports/metrics.json: {cache: false}

  track:
    cmd: python -m stages.track
    deps: [
      data/settings, data/stories, reports/figures, reports/downloads, reports/metrics.json,
      stages/__init__.py, stages/track.py, pipeline/__init__.py, pipeline/errors.py, pipeline/files.py,
      pipeline/program.py, pipeline/validation.py, pipeline/workspace.py, pipeline/studies/study.py,
      pipeline/tracking/offline.py, pipeline/tracking/publish.py, pipeline/tracking/record.py,
      pipeline/tracking/runs.py, pipeline/tracking/store.py]
    outs:
      - data/tracked.json: {cache: false}  # so that neither a clone nor the run cache skips this stage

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
