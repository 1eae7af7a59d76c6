"""Writes the table of files.R as an Excel 97 workbook. Needs xlwt; run from this folder."""

from datetime import date

import xlwt

ROWS = [
    ["id", "age", "bmi", "therapy", "admitted", "died", "stage"],
    ["001", 61, 25.1, "None", date(2020, 1, 31), 0, 3],
    ["002", None, 30.25, "Radiación", date(2020, 2, 1), 1, 1],
    ["010", 45, None, "None", None, 0, 2],
    ["011", 70, 19, None, date(2021, 12, 24), 1, 1],
    ["012", 58, 22.5, "Drug", date(2019, 6, 5), 0, None],
]

book = xlwt.Workbook()
sheet = book.add_sheet("Ward")
for row, cells in enumerate(ROWS):
    for column, cell in enumerate(cells):
        form = "DD/MM/YYYY" if isinstance(cell, date) else "General"
        sheet.write(row, column, cell, xlwt.easyxf(num_format_str=form))
book.save("../data/files/ward.xls")
