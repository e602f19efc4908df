PYTHON ?= python3
BIN := .venv/bin
PROCESS := Colonnine_per_la_ricarica_dei_veicoli_elettrici_kmz
REST_OF_CITY := districts parking guide bus_lines bus_stops
READY := .venv/ready

.PHONY: run test lint install services services-stop test-services test-browser test-clients bench

run: $(READY)
	$(BIN)/luigi --module siipipe LoadTriples --process $(PROCESS)
	$(BIN)/siipipe query 'SELECT ?name ?address ?street ?note { ?service sii:serviceCategory sii:charging_stations; v:organization-name ?name; v:street-address ?address; skos:note ?note OPTIONAL { ?service sii:isIn/km4c:extendName ?street } } ORDER BY ?address LIMIT 20'
	$(BIN)/siipipe run $(REST_OF_CITY)
	$(BIN)/siipipe status $(PROCESS) $(REST_OF_CITY)
	$(BIN)/siipipe query 'SELECT ?district (COUNT(?charger) AS ?chargers) ?parking_places { { SELECT ?area (SUM(?n) AS ?parking_places) { ?park parking:posti ?n; parking:quartiere ?area } GROUP BY ?area } ?area rdfs:label ?district . ?charger sii:serviceCategory sii:charging_stations; gis:sfWithin ?area } GROUP BY ?district ?parking_places ORDER BY ?district'
	@echo 'To see this invented city on a map, run $(BIN)/siipipe serve and open /map.'

test: $(READY)
	$(BIN)/pytest -n auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

services: $(READY)
	$(BIN)/python -m tests.services.servers start

services-stop: $(READY)
	$(BIN)/python -m tests.services.servers stop

test-services: $(READY)
	trap '$(MAKE) services-stop' EXIT; \
	$(MAKE) services && . .services/env && $(BIN)/pytest -m services

test-browser: $(READY)
	$(BIN)/pytest -m browser

test-clients: $(READY)
	$(BIN)/pytest -m clients

bench: $(READY)
	$(BIN)/python -m benchmarks.pipeline

install: $(READY)

$(READY): setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(BIN)/python -m compileall -q siipipe
	touch $@
