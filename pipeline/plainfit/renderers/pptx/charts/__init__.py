"""Native charts, each with the workbook that PowerPoint opens to edit its data."""
