"""Giving each image its outputs."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from deblur.batch.walk import Found, is_folder
from deblur.core.errors import DeblurError
from deblur.io import formats
from deblur.io.psfs import PSF_ONLY_SUFFIXES, check_psf_name

FIGURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


@dataclass(frozen=True)
class Job:
    source: Path
    name: str  # the same wherever the folder lies, so it can seed noise
    output: Path
    report: Path | None = None
    psf_file: Path | None = None
    companions: tuple[Path, ...] = ()  # further files that the picture is read from
    kept: frozenset[Path] = frozenset()  # targets that a resumed run leaves as they are

    def under(self, folder: Path) -> Job:
        """The same job, with its relative paths starting at `folder`."""
        return replace(
            self,
            source=folder / self.source,
            output=folder / self.output,
            report=self.report and folder / self.report,
            psf_file=self.psf_file and folder / self.psf_file,
            companions=tuple(folder / path for path in self.companions),
            kept=frozenset(folder / path for path in self.kept),
        )

    def sources(self) -> list[Path]:
        return [self.source, *self.companions]

    def extras(self) -> list[Path]:
        return [path for path in (self.report, self.psf_file) if path]

    def targets(self) -> list[Path]:
        return [self.output, *self.extras()]

    def to_write(self) -> list[Path]:
        return [path for path in self.targets() if path not in self.kept]


def check_figure_name(path: Path) -> None:
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise DeblurError(f"A report cannot be {path.name}; use {', '.join(FIGURE_SUFFIXES)}.")


def _extra_file(place: Path | None, name: str, alone: bool) -> Path | None:
    if place is None or (alone and place.suffix and not is_folder(place)):
        return place
    return place / name


@dataclass(frozen=True)
class Naming:
    """Where outputs go. `output` is text, because a closing slash marks a folder."""

    tag: str
    output: str | None = None
    suffix: str | None = None
    floats: bool = False
    report: Path | None = None
    psf_file: Path | None = None

    def places(self) -> list[Path]:
        """The files or folders that the user named."""
        return [Path(place) for place in (self.output, self.report, self.psf_file) if place]

    def folder_for(self, folder: Path) -> Path:
        if self.output is not None:
            return Path(self.output)
        named = folder.resolve() if folder.name in ("", "..") else folder
        return named.parent / f"{named.name}_{self.tag}"

    def check_names_folders(self) -> None:
        for place in self.places():
            is_extra = place.suffix.lower() in (*FIGURE_SUFFIXES, *PSF_ONLY_SUFFIXES)
            if (is_extra or formats.named(place)) and not is_folder(place):
                raise DeblurError(
                    f"{place} names one file, but the inputs need a folder; name one."
                )

    def _named_file(self) -> Path | None:
        path = Path(self.output or "")
        is_marked = str(self.output).endswith(("/", os.sep)) and path.suffix.lower() != ".zarr"
        if not path.suffix or is_marked or is_folder(path):
            return None
        if self.suffix and not path.name.lower().endswith(self.suffix.lower()):
            raise DeblurError(f"--format and the name {path} disagree; leave out one.")
        return path

    def _stem_and_suffix(self, name: str) -> tuple[str, str]:
        stem = formats.split_name(name)[0]
        if not self.suffix:
            return stem, formats.output_suffix(name, self.floats)
        usual = formats.output_suffix(name)
        is_ome = usual.lower().startswith(".ome.")
        if is_ome and not self.suffix.lower().startswith(".ome."):
            return stem, usual[: len(".ome")] + self.suffix
        return stem, self.suffix

    def _output_for(self, found: Found, alone: bool) -> Path:
        if alone and (named := self._named_file()):
            return named
        stem, suffix = self._stem_and_suffix(found.name.name)
        if found.folder or self.output is not None:
            return self.folder_for(found.folder or Path()) / found.name.parent / f"{stem}{suffix}"
        return found.path.parent / f"{stem}_{self.tag}{suffix}"

    def job(self, found: Found, alone: bool) -> Job:
        """`alone` says that the user gave just this file."""
        output = self._output_for(found, alone)
        report = _extra_file(self.report, f"{found.name}.report.png", alone)
        psf_file = _extra_file(self.psf_file, f"{found.name}.psf.npy", alone)
        target = formats.for_writing(output)
        if self.floats and target.bits:
            raise DeblurError(f"{target.name} cannot hold floats; write a .tif, .npy or .fits.")
        if report:
            check_figure_name(report)
        if psf_file:
            check_psf_name(psf_file)
        name = "" if alone else found.name.as_posix()
        return Job(found.path, name, output, report, psf_file, found.companions)
