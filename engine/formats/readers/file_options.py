"""What a user can say about how a file of any kind is read."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """The options that all imports of tables share. Their requests inherit these fields."""

    sheet: str | None = None
    """The sheet to read from a workbook. By default it is the only visible one with a table."""
    encoding: str | None = None
    """The encoding of a text file, such as "cp1254". By default it is detected."""
    skip_bad_rows: bool = False
    """Import the good rows and list the bad ones. By default a bad row stops the import."""


DEFAULT_FILE_OPTIONS = FileOptions()
