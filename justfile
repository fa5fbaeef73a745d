set positional-arguments

export VIRTUAL_ENV := justfile_directory() / ".venv"
export PATH := VIRTUAL_ENV / "bin" + ":" + env("PATH")
uv := env("UV", "uv")
page_scripts := "browsercrawl/browser/scripts"
prettier := "npx --yes prettier@3.10.3 --print-width 120 --log-level warn"

[private]
list:
    @just --list

# Install the project, its tools and Chromium
setup:
    @test -d .venv || "{{ uv }}" venv --quiet
    @"{{ uv }}" pip install --quiet --compile-bytecode --constraints .ci/constraints.txt --editable '.[replay]' --group dev
    @python -m compileall -q browsercrawl  # or each command compiles it anew where writing bytecode is turned off
    @.ci/install-chromium

# Install what the replay, recording, framework, cluster and S3 tests need; without it they are skipped
setup-tools: setup
    .ci/install-replay-tools
    .ci/install-cluster-tools
    python -m fixtures.package_sites.packages
    .ci/install-screen

# Archive the demo site into crawls/demo
demo: setup
    python -m fixtures.demo browsercrawl run profiles/demo.yml

# Run the tests; arguments go to pytest
test *arguments: setup
    pytest --quiet --numprocesses 4 "$@"

lint: setup
    ruff check .
    ruff format --check .
    mypy
    lint-imports
    {{ prettier }} --check '{{ page_scripts }}/*.{js,ts}'
    npx --yes --package typescript@7.1.2 tsc --project {{ page_scripts }}

format: setup
    ruff check --fix-only .
    ruff format .
    {{ prettier }} --write '{{ page_scripts }}/*.{js,ts}'

# Regenerate the profile reference and its JSON Schema
reference: setup
    python -m browsercrawl.profile.reference docs

# Run one of the benchmarks in tests/benchmarks
bench name="crawlers" *arguments: setup
    shift; python -m tests.benchmarks.{{ name }} "$@"

# Kill a crawl at random moments and compare it with an undisturbed one
kills count="100": setup
    python -m tests.endurance.kills "$1"

# Kill `erase` at random moments, run it again, and search the collection for what was erased
erase-kills count="50": setup
    ERASE_KILLS="$1" pytest --quiet --timeout 0 tests/curate/test_takedowns.py -k survives_kills

# Watch memory and open files through a long crawl and a huge download
memory pages="5000": setup
    python -m tests.endurance.memory "$1"

# Pin the newest versions of all dependencies
pin: setup
    uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate --all-extras --group dev pyproject.toml --output-file .ci/constraints.txt

# Compare archives of sites built from real packages with what a patient visitor loads
real-sites: setup-tools
    python -m tests.benchmarks.real_sites
