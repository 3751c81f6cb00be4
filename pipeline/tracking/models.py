"""A saved table model as an MLflow model, which can be registered and served."""

import tempfile
import warnings
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base import storage
from ..base.files import digest_files
from ..base.fingerprint import code_behind, source_of
from ..base.workspace import LIBRARY
from ..studies.table.saved import SavedModel
from ..tables.table import typed_labels

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.models import ModelSignature

LOADER = "studies.table.predictor"
NEEDED = ["jaxtyping", "numpy", "pandas", "pyarrow", "pydantic", "safetensors", "torch"]  # to predict
FILE_TAG = "glassnet.model"


def log_predictor(client: MlflowClient, run_id: str, path: Path) -> None:
    """Under "Models", and among the run's artifacts. It is a loader and a data file: nothing is pickled."""
    import mlflow.pyfunc
    from mlflow.entities import LoggedModelOutput
    from mlflow.models import Model

    experiment, mark = client.get_run(run_id).info.experiment_id, digest_files([path])
    same = client.search_logged_models(
        [experiment], f"tags.`{FILE_TAG}` = '{mark}' AND source_run_id = '{run_id}'"
    )
    logged = same[0] if same else client.create_logged_model(experiment, "model", run_id, {FILE_TAG: mark})
    # glassnet is not on PyPI, where its name might be anybody's, so the model brings the code that it runs.
    wheel = f"wheels/glassnet-{version('glassnet')}-py3-none-any.whl"
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # it would be a row of the table
        folder = Path(scratch, "model")
        mlflow.pyfunc.save_model(
            folder,
            loader_module=f"glassnet.{LOADER}",
            data_path=str(path),
            signature=_signature(storage.load(path, SavedModel)),
            pip_requirements=[wheel, *(f"{name}=={version(name).partition('+')[0]}" for name in NEEDED)],
            mlflow_model=Model(run_id=run_id, model_id=logged.model_id),
        )
        _write_wheel(folder / wheel)
        client.log_artifacts(run_id, str(folder), "model")
        client.log_model_artifacts(logged.model_id, str(folder))
    if not same:
        client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    client.finalize_logged_model(logged.model_id, "READY")


def _signature(saved: SavedModel) -> ModelSignature:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
    from mlflow.types.schema import AnyType

    # MLflow drops the columns that a signature lacks, and an array's are named 0, 1, … So each is listed
    # by place and by name. Any type passes, as MLflow would refuse integers for floats; the model checks.
    names: list[Any] = [*range(len(saved.encoder.names)), *saved.encoder.names]
    inputs = [ColSpec(AnyType(), name, required=False) for name in names]
    labels = typed_labels(saved.classes, saved.label_type).dtype.kind if saved.classes else "f"
    output = ColSpec({"f": "double", "i": "long", "b": "boolean"}.get(labels, "string"), saved.target)
    params = ParamSchema([ParamSpec("probabilities", "boolean", default=False)]) if saved.classes else None
    return ModelSignature(Schema([*inputs]), Schema([output]), params)  # type: ignore[arg-type]


def _write_wheel(path: Path) -> None:
    name, release, _ = path.name.split("-", 2)
    files = {
        f"{name}/{x.relative_to(LIBRARY).as_posix()}": x.read_bytes() for x in code_behind(source_of(LOADER))
    }
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {release}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    files |= {f"{name}-{release}.dist-info/{file}": text.encode() for file, text in about.items()}
    path.parent.mkdir()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for file in sorted(files):
            wheel.writestr(file, files[file])
