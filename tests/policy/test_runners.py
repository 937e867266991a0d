"""Which everyday command lines are checks, and which are not. None of them is run."""

import pytest

from ocbb.policy.gates import runners
from ocbb.policy.shell import parser, wrappers


def commands(text):
    return [command.strip() for line in text.strip().splitlines() for command in line.split(";")]


def recognised(script):
    inner = [parser.unwrapped(command, wrappers.LAUNCHERS) for command in parser.parse(script, "/p", {})]
    return [run for command in inner for run in runners.recognise(command.words)]


CHECKS = commands("""
pytest; pytest -x tests/test_a.py::test_b; python -m pytest -q; python3 -m unittest discover; tox -e py311; nox -s tests
uv run pytest; uv -q run pytest; uv --directory api run mypy .; uv run --frozen ruff check; poetry run pytest
poetry -C api run python -m pytest; pipenv run pytest; pipenv run test; hatch run test; hatch run dev:pytest
hatch -e dev run lint; hatch run types:check; hatch test; hatch fmt --check; pdm run test; pdm test; pdm run mypy src
pixi run test; pixi run -e dev pytest; rye run lint; poe test; invoke test; inv lint; conda run -n x pytest
python manage.py test; python manage.py check; python setup.py test; python tests/runtests.py basic; python test.py
python -m doctest a.py; coverage run -m pytest; behave; mypy .; pyright; flake8; pylint shop; black --check .
ruff -q check; pre-commit run --all-files; python tests/test_a.py; python run_tests.py; python a_test.py
npm test; npm t; npm run test; npm run test:unit; npm run lint; npm run typecheck; npm run ci; npm run validate
npm -w web test; npm --workspaces test; npm --silent test; npm run coverage; npm --prefix web exec jest; npm test -- -u
pnpm test; pnpm -w test; pnpm -r test; pnpm -C web test; pnpm --filter web test; pnpm -F web exec vitest run
pnpm -w run lint; pnpm recursive test; pnpm vitest run; pnpm turbo run test; yarn test; yarn lint; yarn jest
yarn --cwd web test; yarn workspace web test; yarn workspaces foreach -A run test; yarn workspaces run test
bun test; bun run test; bun --cwd web test; deno test -A; deno task test; deno check a.ts; npx jest --watchAll=false
npx vitest run; npx mocha; npx tsc --noEmit; npx tsc -b; npx eslint .; npx playwright test; npx prettier --check .
npx nx run-many -t test; npx nx run web:test; npx lerna run test; npx gulp test; npx run-s lint; npx hardhat test
node --test; node test.js; node test/a.test.mjs; node test/run.js; node -r ts-node/register a.spec.ts; node --check a.js
npx tsx src/a.test.ts; node scripts/test-api.js; ng test; npx c8 mocha
node node_modules/jest/bin/jest.js; node --experimental-vm-modules node_modules/.bin/jest
cargo test; cargo -q test; cargo +nightly test; cargo --locked --offline test; cargo --color never clippy; cargo c
cargo nextest run; cargo fmt --all -- --check; cargo make test; cargo xtask ci; rustup run stable cargo test
go test ./...; go -C d test ./...; go vet ./...; golangci-lint run; gotestsum; go tool staticcheck ./...; ginkgo -r
bundle exec rake; rake; rake test; bundle exec rake spec; bundle exec rspec; bin/rails test; bin/rspec; rubocop
ruby -Itest test/a_test.rb; ruby -I lib -I test test/test_a.rb; bundle exec ruby -Ilib:test test/a_test.rb; cucumber
vendor/bin/phpunit; php artisan test; composer test; composer run-script lint; vendor/bin/phpstan analyse; php test.php
mvn test; mvn -q -pl api verify; ./mvnw clean install; ./gradlew test; ./gradlew check; gradle build; sbt test; ant test
dotnet test; swift test; xcodebuild -scheme App test; mix test; flutter test; dart analyze; zig build test; cabal test
ctest --test-dir build; meson test -C build; ninja -C build test; bazel test //...; bazel --batch test //a; prove -l t
make test; make ci; make -j4 check; make -C api lint; make unittest; just test; just ci; task test; mise run test
./test.sh; scripts/test; bash run_tests.sh; bash -e scripts/lint.sh; ./ci.sh; .ci/run; ./dev.sh test; perl t/basic.t
docker compose run web pytest; docker compose run --rm web npm test; docker compose -f ci.yml run --rm web pytest
docker-compose -p x exec -T web rspec; docker exec api go test ./...; docker run --rm -v /p:/app -w /app node npm test
podman run --rm img make test; docker compose exec web sh -c 'pytest -q'; shellcheck a.sh; terraform validate
""")
BUILDS = commands("""
npm run build; npm run build:prod; pnpm build; pnpm -r build; yarn build; bun run build; npx vite build; npx next build
npx webpack --mode production; cargo build; cargo -q build --release; go build ./...; go -C d build; make; make -j 8
make all; make build; make -C lib; ninja -C build; cmake --build build; meson compile -C build; dotnet build
mvn compile; ./gradlew assembleDebug; ./gradlew :app:compileJava; sbt compile; swift build; zig build; mix compile
bazel build //...; gcc -Wall -o app a.c; g++ a.cpp; javac A.java; rustc a.rs; python -m py_compile a.py; uv build
mkdocs build --strict; just build; ./build.sh
""")
OTHERS = commands("""
echo pytest; grep -r 'npm test' .; pip install pytest; uv add pytest; poetry add mypy; pdm add test; npm install jest
npm ci; pnpm ci; pnpm add -D vitest; pnpm -w add jest; yarn add eslint; yarn; npm run; npm view jest; npm run latest
npm start; npm run dev; npm run test:watch; npm run build:watch; npm run docker:build; npm run deploy; npm run format
test -f x; /usr/bin/test -d x; pytest --version; pytest --collect-only; tox -l; npx tsc -w; npx vitest watch
npx webpack serve; npx vite; npx playwright install; ruff format .; prettier --write .; black .; cargo fmt; gofmt -w .
make clean; make clean-test; make install; make run; make -n test; make test.o; make build-image; make help; rake -T
rake db:migrate; just; just --list; mvn clean; ./gradlew tasks; composer install; composer require acme/test
cargo run; cargo run -- test; cargo add test; cargo -q run; go run ./test; go mod tidy; go -C test run .; go version
gcc --version; cmake -S . -B build; cmake --build b --target clean; node server.js; node -e 'test.js'; node latest.js
python app.py test; python -c 'import pytest'; python manage.py migrate; ruby -e 1; bash deploy.sh; ./ci.sh deploy
./test-setup.sh; bun run test.ts; hatch run serve; hatch env show; pixi run start; poetry run python app.py
docker compose up -d; docker compose logs test; docker compose run web bash; docker build -t test .; docker ps
cat tests/test_a.py; git commit -m 'make test'; git checkout test; command -v mypy; which pytest; mkdir build; ls test
""")


def test_the_tables_are_large():
    assert len(set(CHECKS)) >= 170
    assert len(set(OTHERS)) >= 80


def test_tests_and_linters_are_checks():
    found = {command: [runners.is_build(run.runner) for run in recognised(command)] for command in CHECKS}
    assert {command: builds for command, builds in found.items() if builds != [False]} == {}


def test_builds_are_checks_of_their_own_kind():
    found = {command: [runners.is_build(run.runner) for run in recognised(command)] for command in BUILDS}
    assert {command: builds for command, builds in found.items() if builds != [True]} == {}


def test_other_commands_are_no_checks():
    assert list(filter(recognised, OTHERS)) == []


@pytest.mark.parametrize(
    ("command", "run"),
    [
        ("go -C d test ./...", runners.Run("go test", ("./...",), "d")),
        ("cargo -q test parser", runners.Run("cargo test", ("parser", "-q"))),
        ("pnpm -w test", runners.Run("package script test", ("--workspace-root",))),
        ("poetry -C api run python -m pytest -x", runners.Run("pytest", ("-x",), "api")),
        ("hatch run test -k a", runners.Run("hatch test", ("-k", "a"))),
        ("ruby -Itest test/a_test.rb", runners.Run("a_test.rb", (), script="test/a_test.rb")),
    ],
)
def test_the_directory_and_the_options_are_kept(command, run):
    assert recognised(command) == [run]
