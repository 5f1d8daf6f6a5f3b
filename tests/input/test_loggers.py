"""Logs as loggers and spreadsheets save them. Each holds the same readings."""

import datetime
import io
import zipfile

import numpy as np
import pytest
from input_specs import refusal_of, saved, spec_with, workbook

from heatspec.compiler import compile_spec
from heatspec.estimation.sensors import with_readings
from heatspec.spec.tables import layout

SKIN = [36.5, 37.25, 38.0, 39.5]
START = datetime.datetime(2025, 6, 9, 23, 58)
WHEN = [START + datetime.timedelta(minutes=row) for row in range(4)]
CELSIUS, SECONDS = {"unit": "degC"}, {"time_unit": "s"}


def rows(pattern, when=WHEN):
    """n counts from 1, s is in seconds, at is the date and time, c and f are the reading in degC and degF."""
    fields = [(n + 1, 60 * n, at, c, 1.8 * c + 32) for n, (at, c) in enumerate(zip(when, SKIN, strict=True))]
    return "".join(pattern.format(n=n, s=s, at=at, c=c, f=f, late=s + 30) + "\n" for n, s, at, c, f in fields)


def sheet(header, row):
    return workbook([*header, *(row(at, c) for at, c in zip(WHEN, SKIN, strict=True))])


def lvm(units, names):
    head = "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDate\t2025/06/09\nTime\t23:58:00.25\n"
    channels = f"Channels\t2\t\t\nSamples\t4\t4\t\nDate\t2025/06/09\t2025/06/09\t\nY_Unit_Label\t{units}\t\n"
    axis = "X_Dimension\tTime\tTime\t\nX0\t0.0E+0\t0.0E+0\t\nDelta_X\t1.000000\t1.000000\t\n"
    return f"{head}***End_of_Header***\t\n\t\n{channels}{axis}***End_of_Header***\t\t\t\n{names}\tComment\n"


def with_formulas(stored, calculation=""):
    """A workbook whose readings are formulas, with the values that the program that saved it left beside them."""
    data, stream = sheet([["time", "Skin (C)"]], lambda at, c: [at, f"={c}"]), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            text = old.read(name).decode().replace('fullCalcOnLoad="1"', calculation).replace("<v />", "<v></v>")
            for c, value in zip(SKIN, stored, strict=True):
                text = text.replace(f"<f>{c}</f><v></v>", f"<f>{c}</f><v>{value}</v>")
            new.writestr(name, text)
    return stream.getvalue()


def changes(folder, content, keys):
    measurements = {"file": saved(folder, "log.dat", content), "sensors": {"Skin": "1 mm"}, **keys}
    return {"measurements": measurements, "time": None, "sources": None}


TOA5 = '"TOA5","Rig","CR6","7","CR6.Std.9","CPU:rig.CR6","512","Minute"\n'
ONE_FIELD = TOA5 + '"TIMESTAMP","RECORD","Skin"\n"TS","RN","{}"\n"","","Avg"\n'
ONE_X, MULTI_X = "X_Value\tDeep\tSkin", "X_Value\tDeep\tX_Value\tSkin"
TWO_RATES = lvm("C\t\tC", MULTI_X) + rows("{late}\t30\t{s}\t{c}")
NO_X = lvm("Deg C\tDeg C", ONE_X) + rows("\t{n}.5\t{c}")
IBUTTON = "Part Number: DS1922L\nIs Mission Active?  false\n\nDate/Time,Unit,Skin\n" + rows("{at:%d/%m/%y %r},F,{f}")
TWO_SHEETS = workbook(
    [["t (s)", "Skin (C)"], [0, 1], [1, 2]], [["t (s)", "Skin (C)"], *zip(range(0, 240, 60), SKIN, strict=True)]
)
SAME = {
    "toa5": (
        TOA5 + '"TIMESTAMP","RECORD","Batt","RH","Skin"\n"TS","RN","Volts","%","Deg F"\n"","","Min","Smp","Avg"\n'
        + rows('"{at}",{n},12.1,"NAN",{f}'),
        {},
    ),
    "toa5, one channel": (ONE_FIELD.format("degC") + rows('"{at}",{n},{c}'), {}),
    "toa5, no units": (ONE_FIELD.format("") + rows('"{at}",{n},{c}'), CELSIUS),
    "lvm": (lvm("Deg C\tDeg F", ONE_X) + rows("{s}.000000\t30.0\t{f}"), SECONDS),
    "lvm in volts": (lvm("Volts\tVolts", ONE_X) + rows("{s}\t30.0\t{c}\tnote"), SECONDS | CELSIUS),
    "lvm with commas": (lvm("C\tC", ONE_X).replace("\t", ",") + rows("{s},30.0,{c}"), SECONDS),
    "lvm with decimal commas": ((lvm("C\tC", ONE_X) + rows("{s}.000\t30.000\t{c:.3f}")).replace(".", ","), SECONDS),
    "lvm, multi x": (lvm("Deg C\t\tDeg F", MULTI_X) + rows("{s}\t30\t{s}.001\t{f}"), SECONDS),
    "lvm, two rates": (TWO_RATES, SECONDS | {"time_column": 3}),
    "lvm, no x": (NO_X, {"interval": "1 min"}),
    "lvm, segments": (
        lvm("C\tC", ONE_X) + rows("{s}\t30\t{c}").replace("120", lvm("C\tC", ONE_X).replace(":58", ":59") + "120"),
        SECONDS,
    ),
    "hobo": (
        '"Plot Title: 7"\n"#","Date Time, GMT-04:00","Skin, °F (LGR S/N: 7, SEN S/N: 7)","Stopped (LGR S/N: 7)"\n'
        + rows("{n},{at:%m/%d/%y %r},{f},"),
        {},
    ),
    "hobo, date apart": ('"#","Date","Time, GMT+02:00","Skin, °C"\n' + rows("{n},{at:%y/%m/%d,%T},{c}"), {}),
    "hobo, bare hash": ("#,Date-Time (CET),Skin   (°C),End of File\n" + rows("{n},{at:%m/%d/%Y %T},{c},"), {}),
    "pico": ('"","Skin (C)"\n' + rows('"{at:%FT%T}+01:00","{c}"'), {}),
    "pico, two rows": ("Time\tDeep\tSkin\n( s )\t( °C )\t( °C )\n\n" + rows("{s}\t30\t{c}"), {}),
    "graphtec": ("Number,Date&Time,Skin,Alarm1,Alarm2\nNO.,Time,degC,A1,A2\n" + rows("{n},{at},+ {c},LL,LL"), {}),
    "thermocouple types": ("time (s),Deep,Skin\nType,K,K\n" + rows("{s},30,{c}"), CELSIUS),
    "a column of types": ("time (s),Type,Skin\n" + rows("{s},K,{c}"), CELSIUS),
    "a column of units": (IBUTTON, {}),
    "a column of scales": ("Time,Skin,C/F\n" + rows("{at},{f},F"), {}),
    "units after values": ("Time,Deep,Unit,Skin,Unit\n" + rows("{at:%T},30,DEGREE C,{f},DEGREE F"), {}),
    "units before values": ("Time,Unit,Skin,Unit,Deep\n" + rows("{at:%T},°F,{f},°C,30"), {}),
    "a remark on units": ("Units: °F\ntime (s),Deep,Skin\n" + rows("{s},90,{f}"), {}),
    "units above names": ("s,degC,degF\ntime,Deep,Skin\n" + rows("{s},30,{f}"), {}),
    "merged": ("time (s),Temperature (degF),\n,Deep,Skin\n" + rows("{s},90,{f}"), {}),
    "merged, time below": (",Temperature (degF),,\ntime (s),Deep,Fat,Skin\n" + rows("{s},90,90,{f}"), {}),
    "merged, cut short": ("time (s),Temperature (degF)\n,Deep,Skin\n" + rows("{s},90,{f}"), {}),
    "merged names": (",Deep,,Skin,\nt (s),T (C),q (W/m2),q (W/m2),T (C)\n" + rows("{s},30,5,5,{c}"), {}),
    "three rows": ("Time,Temperature,\n,Deep,Skin\ns,°C,°F\n" + rows("{s},30,{f}"), {}),
    "a counter": ("Messung,Zeit,Skin (C)\n" + rows("{n},{at:%T},{c}"), SECONDS),
    "a counter and seconds": ("Sweep,Skin (C),Run (s)\n" + rows("{n},{c},{s}"), SECONDS),
    "a counter and no header": (rows("{n},{at},{c}"), CELSIUS | SECONDS | {"sensors": {"3": "1 mm"}}),
    "only a counter": ("Sample,Skin (C),Deep (C)\n" + rows("{n},{c},30"), {"interval": "60 s"}),
    "a channel first": ("Deep,Skin,time\n" + rows("{n}.5,{c},{s}"), CELSIUS | SECONDS),
    "seconds beside a coarse clock": ("Dauer,Skin (C),Tag\n" + rows("{s},{c},{at:%F %H}:00"), SECONDS),
    "T first": ("T,Skin,Stamp\n" + rows("{n}.5,{c},{at}"), CELSIUS | SECONDS),
    "a clock last": ("Skin (C),logged\n" + rows("{c},{at}"), {}),
    "a label first": ("Logger,Time,Skin (C)\n" + rows("rig A,{at},{c}"), {}),
    "a time by its key": ("Deep,Dauer,Skin\n" + rows("{n}.5,{s},{c}"), CELSIUS | SECONDS | {"time_column": "Dauer"}),
    "year first": ("Time;Skin (C)\n" + rows("{at:%y-%m-%d %H:%M};{c}"), {}),
    "compact": ("Time,Skin (C)\n" + rows("{at:%Y%m%d%H%M%S},{c}"), SECONDS),
    "three decimals": ("Time;Skin (C)\n" + rows("{at:%T};{c:.3f}").replace(".", ","), {}),
    "date cells": (sheet([["Date", "Time", "Skin (C)"]], lambda at, c: [at.date(), at.time(), c]), {}),
    "time before date": (sheet([["Skin (C)", "Time", "Date"]], lambda at, c: [c, at.time(), at.date()]), {}),
    "dates at midnight": ("Date,Time,Skin (C)\n" + rows("{at:%F} 00:00:00,1899-12-30 {at:%T},{c}"), {}),
    "extremes above the values": ("Time (s),Skin (C)\nMax,39.5\nMin,36.5\n" + rows("{s},{c}"), {}),
    "a minimum alone": ("Time (s),Skin (C)\nMin,36.5\n" + rows("{s},{c}"), {}),
    "a type above the unit": ("Time,Skin (K)\ns,degC\n" + rows("{s},{c}"), {}),
    "a header again": ("t (s),Skin (C)\n" + rows("{s},{c}").replace("120", "t (s),Skin (C)\n120"), {}),
    "a zone's name": ("Time,Skin (C)\n" + rows("{at:%m/%d/%Y %r} EST,{c}"), {}),
    "ctime": ("Time,Skin (C)\n" + rows("{at:%a %b %e %T %Y},{c}"), {}),
    "seconds after a coarse clock": ("Date,Elapsed (s),Skin (C)\n" + rows("{at:%F %H}:00,{s},{c}"), {}),
    "stored formulas": (with_formulas(SKIN), {}),
    "a sheet by its key": (TWO_SHEETS, {"sheet": "Sheet2"}),
}  # fmt: skip


@pytest.mark.parametrize("name", SAME)
def test_a_loggers_file_reads_like_a_clean_one(tmp_path, name):
    spec = spec_with(changes(tmp_path, *SAME[name]))
    assert spec.readings.times.tolist() == [0, 60, 120, 180]
    assert spec.readings.has(*spec.measurements.sensors)
    assert spec.readings.column(*spec.measurements.sensors) == pytest.approx(SKIN)
    assert with_readings(spec, np.array([0.0, 5.0]), {}).readings.times.tolist() == [0, 5]


REFUSED = {
    "a column of units": (IBUTTON, CELSIUS, "is in F, but `measurements.unit` says degC"),
    "against the heading": ("t (s),Skin (C),Unit\n" + rows("{s},{f},F"), {}, "also says"),
    "a unit that changes": ("t (s),Skin,Unit\n0,37,C\n1,98.6,F\n", {}, "also says"),
    "a unit in the name": ('t (s),"Skin, °F (S/N: 7)"\n' + rows("{s},{f}"), CELSIUS, "is in °F"),
    "a row of units": (lvm("Deg C\tDeg F", ONE_X) + rows("{s}\t30\t{f}"), SECONDS | CELSIUS, "is in Deg F"),
    "two rates": (TWO_RATES, SECONDS, "`measurements.time_column` to 3"),
    "no x": (NO_X, SECONDS, "`measurements.interval`"),
    "only a counter": ("No.,Deep,Skin\n" + rows("{n},{c},{c}"), SECONDS | CELSIUS, "`measurements.interval`"),
    "no plain time": ("Deep,Dauer,Skin\n" + rows("{n}.5,{s},{c}"), CELSIUS, "`measurements.time_column`"),
    "two that may be": (
        "x,Skin,laser on (s)\n" + rows("{late},{c},{n}"),
        SECONDS | CELSIUS,
        "`measurements.time_column`",
    ),
    "no time at all": ("Deep,Skin\n" + rows("3{n}.5,{c}"), SECONDS | CELSIUS, "`measurements.interval`"),
    "serial dates": ("Time,Skin (C)\n45817.5,37\n45817.75,38\n", {}, "to day for a spreadsheet's dates"),
    "dates alone": ("Date,Skin (C)\n" + rows("{at:%F},{c}"), {}, "no time of day"),
    "formulas": (with_formulas([""] * 4), {}, "formula has no stored value"),
    "formulas stored as 0": (with_formulas([0] * 4, 'fullCalcOnLoad="1"'), {}, "formula has no stored value"),
    "against a row of units": ("Time (s),Skin (C)\ns,F\n" + rows("{s},{f}"), {}, "also says"),
    "another header": ("t (s),Skin (C)\n0,37\n1,38\nt (s),Skin (F)\n2,101\n3,102\n", {}, "differs from the first"),
    "another in a remark": ("# t (s),Skin (C)\n0,37\n1,38\n# t (min),Skin (C)\n2,39\n", {}, "differs from the first"),
    "a clock without colons": ("time,Skin (C)\n" + rows("{at:%Y%m%d%H%M},{c}"), SECONDS, "without their colons"),
    "hundredths": ("Time (mm:ss:cc),Skin (C)\n00:00:00,37\n00:10:25,38\n", {}, "parts of a second"),
    "summer time": ("Time,Skin (C)\n01:59:00 CET,37\n03:01:00 CEST,38\n", {}, "time zone changes"),
    "type K": ("t (s),Skin (K)\n" + rows("{s},{c}"), {}, "thermocouple's type"),
    "two sheets": (TWO_SHEETS, {}, "`sheet` to one of: Sheet1, Sheet2"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_doubtful_file_is_refused_with_what_settles_it(tmp_path, name):
    content, keys, cure = REFUSED[name]
    assert cure in refusal_of(changes(tmp_path, content, keys))


@pytest.mark.parametrize(
    "form", ["%y.%m.%d %T", "%d/%m/%y %T", "%m/%d/%y %T", "%d.%m.%Y,%T", "%y-%b-%d %T", "%d-%b-%y %T"]
)
@pytest.mark.parametrize("hours", [1, 12, 24, 72])
@pytest.mark.parametrize("start", [(2024, 3, 14), (2025, 1, 2), (2024, 2, 28), (2011, 12, 31)])
def test_dates_are_read_in_the_order_that_has_even_steps(tmp_path, form, hours, start):
    when = [datetime.datetime(*start, 22) + datetime.timedelta(hours=hours * row) for row in range(4)]
    text = "Date," * ("," in form) + "Time,Skin (C)\n" + rows(f"{{at:{form}}},{{c}}", when)
    assert spec_with(changes(tmp_path, text, {})).readings.times.tolist() == [3600 * hours * row for row in range(4)]


def test_date_order_settles_uneven_dates(tmp_path):
    text = "Date,Skin (C)\n01/02/2024,37\n03/05/2024,38\n"
    assert "`date_order`" in refusal_of(changes(tmp_path, text, {}))
    ends = [spec_with(changes(tmp_path, text, {"date_order": order})).end / 86400 for order in ("dmy", "mdy")]
    assert ends == [92, 63]


def test_milliseconds_finish_a_clock(tmp_path):
    log = "Number,Date&Time,ms,Skin\nNO.,Time,ms,degC\n" + "".join(
        f"{n + 1},2025/06/09 09:00:0{n // 2},{n % 2 * 500},37\n" for n in range(4)
    )
    assert spec_with(changes(tmp_path, log, {})).readings.times.tolist() == [0, 0.5, 1, 1.5]


@pytest.mark.parametrize("code", [6553.5, 1372, -200, -273.15, -888.88, 1e30])
def test_a_reading_that_no_thermometer_gives_is_missing(tmp_path, code):
    spec = spec_with(changes(tmp_path, f"t (s),Skin (C)\n0,37\n1,{code}\n2,38\n", {}))
    assert np.isnan(spec.readings.column("Skin")).tolist() == [False, True, False]


def test_missing_readings_are_counted(tmp_path):
    text = "t (s),Skin (C),air (C),unused (C)\n0,37,20,\n1,-999,20,\n2,,OPEN,\n3,38,20,1\n"
    spec = spec_with(changes(tmp_path, text, {}) | {"boundaries.surface.ambient": {"measured": "air"}})
    (note,) = compile_spec(spec).notes
    assert "of the 4 rows" in note and note.endswith("2 in 'Skin', 1 in 'air'.")


def test_a_file_is_parsed_once_for_all_its_columns(tmp_path, monkeypatch):
    text = "t (s),a (C),b (C)\n0,1,2\n9,3,4\n"
    file, parsed, read_rows = saved(tmp_path, "runs.csv", text), [], layout.read_rows
    monkeypatch.setattr(layout, "read_rows", lambda each: parsed.append(each) or read_rows(each))
    first = spec_with({"boundaries.surface.ambient": {"file": file, "column": "a"}})
    second = first.changed({"boundaries.surface.ambient.column": "b"})
    one, two = (spec.boundaries.surface.ambient.function for spec in (first, second))
    assert (one.values.tolist(), two.values.tolist(), len(parsed)) == ([1, 3], [2, 4], 1)
    assert one.knots is two.knots
