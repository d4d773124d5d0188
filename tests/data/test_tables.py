import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from selgap.data.tables import table
from selgap.errors import InputError

TRAIN = "id,age,pay,town,label\n1,20,1000,Ely,no\n2,40,,Rye,yes\n3,20,3000,Ely,no\n4,40,NA,,yes\n"
TEST = "id,age,pay,town,label\n5,60,2500,Rye,yes\n6,30,,Hove,no\n"
# age, pay, whether pay is missing, and the towns none, Ely and Rye
EXPECTED = [[3, 0.5, 0, 0, 0, 1], [0, 0, 1, 0, 0, 0]]
FORMS = {
    "clean": lambda text: text.encode(),
    "semicolons": lambda text: text.replace(",", ";").replace("2500", "2500,0").encode(),
    "utf-16 tabs": lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "untidy": lambda text: text.replace("2500,Rye", "2500,RYE.").replace("\n", ",\n").encode(),
    "from SQL": lambda text: text.replace("NA", r"\N").replace("30,,", r"30,\N,").encode(),
    "German Excel": lambda text: text.replace("NA", "#NV").replace(",", ";").encode(),
    "dashes": lambda text: text.replace("NA", "-").encode(),
    "titled": lambda text: f"Staff in 2020\n\n{text.replace('label', 'Label')}\n\n".encode(
        "utf-8-sig"
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_column_is_scaled_by_its_training_rows(tmp_path, form):
    for name, text in (("Train.csv", TRAIN), ("test.csv", TEST)):
        (tmp_path / name).write_bytes(FORMS[form](text))
    dataset = table(tmp_path)
    np.testing.assert_allclose(dataset.splits["test"].inputs, EXPECTED)
    assert [dataset.classes[label] for label in dataset.splits["test"].labels] == ["yes", "no"]


def test_one_file_is_split_before_it_is_scaled(tmp_path):
    values = np.random.default_rng(0).normal([5, 9e6], [1e-3, 1e5], (50, 2))
    columns = {"small": values[:, 0], "large": values[:, 1], "y": np.arange(50) % 2}
    parquet.write_table(pa.table(columns), file := tmp_path / "rows.parquet")
    splits = table(file, label="y").splits
    rows = {name: [int(own[4:]) for own in split.ids] for name, split in splits.items()}
    assert sorted(rows["train"] + rows["test"]) == list(range(50))
    known = values[rows["train"]]
    expected = (values[rows["test"]] - known.mean(axis=0)) / known.std(axis=0)
    np.testing.assert_allclose(splits["test"].inputs[np.arange(10)], expected)


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("3,20", "3,twenty", {}, r"line 4.*`age` holds 'twenty'"),
        ("000,", " 000,", {}, "`pay` holds '1 000'"),
        ("Rye,yes", "Rye,Yes", {}, "both `Yes` and `yes`"),
        ("", "", {"label": "outcome"}, "no one column `outcome`"),
        ("", "", {"label": "id"}, "6 different values"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, old, new, options, message):
    (file := tmp_path / "rows.csv").write_text(TRAIN.replace(old, new) + TEST.partition("\n")[2])
    with pytest.raises(InputError, match=message):
        table(file, **options)


@pytest.mark.parametrize(("name", "first", "inputs"), [("PassengerId", 1, 6), ("shop_id", 2, 7)])
def test_a_row_number_is_no_input(tmp_path, name, first, inputs):
    (tmp_path / "train.csv").write_text(TRAIN.replace("id", name).replace("\n1,", f"\n{first},"))
    (tmp_path / "test.csv").write_text(TEST.replace("id", name))
    assert table(tmp_path).splits["test"].inputs.shape == (2, inputs)
