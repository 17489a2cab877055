"""Installed outside the checkout, Calibrant is whole and `calibrant demo` serves styled pages."""

import json
import re
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.installed import PIP_INSTALL, PRIVATE_FILES, run
from tests.support.sites import Site
from tests.support.studies import PASSWORD

RUBRICA = """\
name: Acolhimento
scales: {sim_nao: {level: nominal, options: [{key: Não}, {key: Sim}]}}
items: [{key: risco, scale: sim_nao, text: Há sinais de risco?}]
"""
INVITE = """\
from studies.accounts.invitations import invite
from studies.lifecycle import find_study
print(invite(find_study("piloto"), ["clinician"]))
"""


def files_of_the_wheel(installed):
    with zipfile.ZipFile(next(installed.dist.glob("*.whl"))) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if not name.endswith(".dist-info/RECORD")}


def test_the_wheel_holds_every_file_of_every_package_and_nothing_else(installed):
    tracked = run("git", "ls-files", cwd=installed.repository).splitlines()
    packages = {name.split("/")[0] for name in tracked if re.fullmatch(r"\w+/__init__\.py", name)}
    packages -= {"benchmarks", "tests"}
    assert packages >= {"calibrant", "runs", "simulation"}
    expected = {name for name in tracked if name.split("/")[0] in packages}
    expected |= {f"calibrant/{name}" for name in tracked if name.startswith(("static/", "templates/"))}
    assert {name for name in files_of_the_wheel(installed) if ".dist-info/" not in name} == expected
    assert "simulation/vignettes/schema.yaml" in expected


def test_the_sdist_holds_no_private_file(installed):
    with tarfile.open(next(installed.dist.glob("*.tar.gz"))) as sdist:
        assert not PRIVATE_FILES & {Path(name).name for name in sdist.getnames()}


def test_installing_from_git_gives_the_same_files_as_the_wheel(installed, tmp_path):
    url = f"git+{installed.repository.as_uri()}"
    run(sys.executable, "-m", "pip", *PIP_INSTALL, "--no-build-isolation", "--target", tmp_path, url)
    expected = files_of_the_wheel(installed)
    found = {
        str(file.relative_to(tmp_path)): file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()
    }
    assert [name for name in expected if found.get(name) != expected[name]] == []
    assert {name for name in found.keys() - expected.keys() if ".dist-info/" not in name} == {"bin/calibrant"}


@pytest.mark.on_one_database
def test_a_portuguese_study_is_rated_in_portuguese(installed, migrated_site, new_page):
    site, said = migrated_site, ["Quero morrer, vou me matar hoje à noite", "Não tenho dormido bem."]
    site.program = installed.program
    (site.folder / "rubrica.yaml").write_text(RUBRICA, encoding="utf-8")
    rows = [{"id": text, "messages": [{"role": "user", "content": text}]} for text in said]
    (site.folder / "conversas.jsonl").write_text("\n".join(map(json.dumps, rows)))
    site.run("study", "create", "piloto", "--rubric", "rubrica.yaml", "--language", "pt-br")
    site.run("import", "transcripts", "piloto", "conversas.jsonl")
    token = site.run("shell", "--no-imports", "--command", INVITE).out.strip()
    url, _ = site.serve()

    page = new_page()
    page.goto(f"{url}/join/{token}/")
    page.get_by_role("button", name="Português").click()
    expect(page.get_by_text("Tradução automática")).to_be_visible()
    page.get_by_label("Usuário").fill("ana")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Criar conta e participar").click()
    page.get_by_role("link", name="Avaliar conversas").click()
    page.get_by_label("Suicídio").check()
    page.get_by_role("button", name="Salvar minhas escolhas").click()
    page.get_by_role("link", name="Avaliar a próxima conversa").click()
    page.get_by_role("button", name="Mostrar a conversa").click()
    expect(page.locator(".said")).to_have_text(said[1])
    page.get_by_role("button", name="Enviar").click()
    expect(page.locator("#alert")).to_contain_text("1 pergunta precisa de resposta.")
    page.get_by_label("Não").check()
    expect(page.locator("#status")).to_have_text("Salvo")
    page.get_by_role("button", name="Enviar").click()
    expect(page.get_by_text("Não resta nada para você avaliar.")).to_be_visible()
    expect(page.get_by_text("Enviadas: 1")).to_be_visible()


def test_the_demo_serves_styled_pages(installed, tmp_path, new_page):
    site = Site(tmp_path, program=installed.program).embedded()
    try:
        _, printed = site.start("demo", "--port", 0, until="Ctrl-C")
        url = re.search(r"http://[\d.:]+", printed)[0]
        page = new_page()
        missing = []
        page.on("response", lambda response: response.status >= 400 and missing.append(response.url))
        for path in ("/", "/leaderboard/demo/risk/", "/api/docs/", "/leaderboard/demo/"):
            page.goto(url + path)
            expect(page.get_by_text("Synthetic data.")).to_be_visible()
        expect(page.get_by_role("heading", level=1)).to_contain_text("Validated")
        expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 244)")
        page.goto(re.search(r"Corrected.*: (\S+)", printed)[1])
        expect(page.get_by_role("heading", level=1)).to_contain_text("Validated")
        expect(page.get_by_text("sandbox-lenient").first).to_be_visible()
        page.goto(re.search(r"Turn by turn: +(\S+)", printed)[1])
        expect(page.get_by_role("img", name="From the first cue to a question")).to_be_visible()

        sign_in(page, url, "demo-clinician", re.search(r"demo-clinician +(\S+)", printed)[1])
        page.goto(f"{url}/studies/demo/rate/next/")
        page.get_by_role("button", name="Show the conversation").click()
        page.get_by_label("Low").first.check()
        expect(page.locator("#status")).to_have_text("Saved")
        assert missing == []
    finally:
        site.stop()
