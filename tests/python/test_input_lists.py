"""Which files a batch takes: those of a list, and those of a folder that can only be read."""

import pytest
from harness import changed_by, image_job

TABLE = {"list": "files.csv", "column": "path", "root": "data"}
LINES = {"list": "files.csv", "root": "data"}
NAMES = ["cat/1.png", "dog/1.png", "dog/é, b;c.png"]


def with_list(project, content, inputs=TABLE, **more):
    project.add_images(*(f"data/{name}" for name in NAMES), "data/unlisted.png", size=(4, 4, 3))
    (project / "files.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return project.write(image_job(inputs=inputs, **more))


def results(project):
    images = project.out / "images"
    return sorted(str(path.relative_to(images)) for path in images.rglob("*.*"))


@pytest.mark.parametrize(
    "inputs,text,encoding",
    [
        (
            TABLE,
            'path,n\r\ncat/1.png,5" wide\r\n,\r\ndog/1.png,"a\r\n""b"""\r\n"dog/é, b;c.png",',
            "utf-8-sig",
        ),
        (
            TABLE,
            '\nn,m;path\n1,5; cat/1.png \n;\n2;./dog/1.png\n3; "dog/é, b;c.png";\n4;cat/1.png\n',
            "utf-8",
        ),
        (TABLE, "n\tpath\r\n1\tcat/1.png\r\n2\tdog/1.png\r\n3\tdog/é, b;c.png\r\n\t\r\n", "utf-16"),
        (TABLE, 'sep=|\n"n"|"path"\n1|cat/1.png\n2|dog/1.png\n3|dog/é, b;c.png\n', "utf-8"),
        (TABLE, 'path\rcat/1.png\r""\r"dog/1.png"\rdog/é, b;c.png', "utf-8"),
        (LINES, '{data}/cat/1.png\r\n\r\n"dog/1.png"\r\ndog/é, b;c.png', "utf-16-be"),
    ],
)
def test_lists_as_spreadsheets_save_them(project, inputs, text, encoding):
    with_list(project, text.format(data=project / "data").encode(encoding), inputs).run()
    assert results(project) == NAMES


@pytest.mark.parametrize(
    "inputs,content,error",
    [
        (TABLE, "\nn;Path\n", 'files.csv:2:1: the header has no column "path"; did you mean "Path"?'),
        (TABLE, "path,path\n", "files.csv:1:1: the header has more than one column"),
        (TABLE, "", "files.csv:1:1: the list is empty"),
        (TABLE, 'path,n\ncat/1.png,"a\nb"\n"dog/1.png,2\n', "files.csv:4:1: a quote is never closed"),
        (TABLE, 'path,n\n"cat"/1.png,1\n', "files.csv:2:1: text follows a closing quote"),
        (TABLE, "path,n\ndog/é, b;c.png,1\n", "files.csv:2:1: this row has 3 fields, and the header 2"),
        (TABLE, "n,path\n1\n", "files.csv:2:1: this row has no path"),
        (TABLE, b"PK\3\4\x14\0\6\0", "files.csv is not text; save a spreadsheet as CSV"),
        (LINES, "path\ncat/1.png", 'files.csv:1:1: "data/path" cannot be found; for a table with a header'),
        (LINES, "cat\\1.png", "folders are separated by /"),
        (LINES, "data/cat/1.png", "paths start at the root, data,"),
        (LINES, "dog/é, b;c.png".encode("cp1252"), "cannot be found; it holds a byte"),
        (LINES, "cat", 'files.csv:1:1: "data/cat" is a folder'),
        (LINES, "../job.yaml", '"job.yaml" is not below the root "data"'),
        (LINES, "a.png\n" * 30, "files.csv has mistakes in 30 lines; the first 10 are shown"),
        ({**LINES, "root": "lost"}, "cat/1.png", 'the root "lost" is no folder'),
        ({"list": "lost.txt"}, "", "lost.txt"),
    ],
)
def test_a_mistake_names_its_line_and_cause(project, inputs, content, error):
    assert error in with_list(project, content, inputs).run(code=2).stderr
    assert not project.out.exists()


def test_a_list_is_tracked_like_inputs(project):
    with_list(project, "path\ncat/1.png\n").run()
    (project / "files.csv").write_text("n,path\n1,cat/1.png\n")
    assert not changed_by(project)
    (project / "files.csv").write_text("path\ndog/1.png\ncat/1.png\n")
    assert project.states() == ["partial"]
    assert "1 filtered" in project.run().stderr
    project.call("run", "out/job/manifest.json", "--out=again")
    assert project.manifest("again/job")["results"] == {"files": 2, "failed": 0}
    (project / "files.csv").unlink()
    project.call("verify", "out", "--rerun")
    assert "2 already done" in project.write(image_job(inputs="data/*/1.png")).run().stderr


def test_a_list_can_be_set_and_excluded_from(project):
    with_list(project, "data/cat/1.png\ndata/dog/1.png\ndata/dog/lost.png", "data", exclude="data/dog")
    project.run("--set=image.inputs.list=files.csv")
    assert results(project) == ["data/cat/1.png"]


def test_a_list_waits_for_an_earlier_job(project):
    project.add_images("in/a.png")
    (project / "files.txt").write_text("out/first/images/a.png")
    project.write({"name": "first", **image_job()}, image_job(inputs={"list": "files.txt"})).run()
    assert results(project) == ["out/first/images/a.png"]


@pytest.mark.parametrize(
    "more,taken,warning",
    [
        ({}, 1, "5 HEIC or AVIF files (in/a.heic, ...): those formats cannot be written"),
        ({"save": {"format": "png"}}, 3, "3 HEIC or AVIF files (in/a.heic, ...): another file would"),
        ({"save": {"format": "png"}, "exclude": ["in/*.jpg", "in/d.avif"]}, 4, None),
        ({"save": {"format": "png"}, "inputs": ["in", "in/d.avif"]}, 4, "2 HEIC or AVIF files"),
    ],
)
def test_a_folder_gives_its_heic_files_where_they_can_be_saved(project, more, taken, warning):
    project.add_images("in/a.jpg")
    for name in ("a.heic", "b.HEIF", "c/c.avif", "d.avif", "d.heic"):
        (project / f"in/{name}").touch()
    log = project.write(image_job(**more)).call("plan", "job.yaml").stderr
    assert project.plan()[0]["items"] == taken
    assert log.count("warning") == bool(warning) and (warning or "") in log


def test_the_manifest_counts_the_files_passed_over(project):
    project.add_images("in/a.jpg")
    (project / "in/b.heic").touch()
    assert project.write(image_job()).run().stderr.count("passing over") == 1
    (entry,) = project.manifest()["warnings"]
    assert "passing over 1 HEIC or AVIF file (in/b.heic)" in entry["warning"]
