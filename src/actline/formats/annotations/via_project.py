"""Projects of the VGG Image Annotator 3."""

from actline.core.timeline import Timeline
from actline.formats.annotations.via import Entry, named_values, timelines_of
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    project = file.document
    if not isinstance(project, dict) or not {"attribute", "file", "view", "metadata"} <= project.keys():
        return None
    videos = {key: project["file"][str(view["fid_list"][0])]["fname"] for key, view in project["view"].items()}
    entries = [
        Entry(
            str(videos[str(entry["vid"])]),
            list(map(float, entry["z"])),
            named_values(entry["av"], project["attribute"]),
            f"{file.path}:{key}",
        )
        for key, entry in project["metadata"].items()
    ]
    return timelines_of(entries, file.path)
