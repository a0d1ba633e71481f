"""The model's files, as a job hands them over."""

from stormfit.parameters.space import as_text
from stormfit.study.study import Study
from stormfit.swmm.catalogue.limits import Values
from stormfit.swmm.document import Document
from stormfit.swmm.options import period_options
from stormfit.swmm.period import start_edits, with_options
from stormfit.swmm.project import project_zip


def model_files(study: Study, values: Values) -> dict[str, bytes]:
    document = study.model.document.edited(as_text(values))
    documents: dict[str, Document] = {"model.inp": document}
    for number, period in enumerate(study.periods, 1):
        if period.event:
            moved = document.edited(start_edits(study.model, period.start))
            label = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in str(period.event.id))
            documents[f"event-{number:02}-{label[:40]}.inp"] = with_options(moved, period_options(*period[:3]))
    return {"model.inp": document.to_bytes(), "model.zip": project_zip(study.model, documents)}
