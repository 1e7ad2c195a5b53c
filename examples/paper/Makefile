# `make` tunes, audits, ablates and compares new_de.py, and builds results/paper.pdf.
# `make TINY=1` does the same in seconds, with figures that mean nothing.
OPTLEARN ?= optlearn
OPTIONS ?=

ifdef TINY
TUNING := --set stop.budget=300 --set 'tuning={max_runs: 12, test_runs: 1}'
AUDITING := --budget 100
RUNS := --set stop.budget=300 --set runs=5 --set 'problems.cec22.function=[1, 4, 5, 10]'
SUITES := --set 'problems.cec17.function=[4, 5, 10]'
endif

TUNED := results/tune/tuning/tuned.yaml
# The tuned entry, as changes to every entry called new_de.
SETTINGS = $(shell grep -oE '\b(population|f|cr): [^,}]+' $(TUNED) \
	| sed 's/^/--set optimizers.new_de./; s/: /=/')

# optlearn itself knows which runs are due, so every step is always asked.
.PHONY: paper tune audit ablation compare

paper: audit ablation compare
	for pass in 1 2; do \
		pdflatex -interaction=batchmode -halt-on-error -output-directory=results paper.tex || exit; \
	done

tune:
	$(OPTLEARN) tune tune.yaml $(TUNING) $(OPTIONS)

audit: tune
	$(OPTLEARN) audit ablation.yaml --name audit --set 'optimizers={name: new_de, label: NewDE}' \
		$(SETTINGS) $(AUDITING) $(OPTIONS)

ablation: tune
	$(OPTLEARN) run ablation.yaml $(SETTINGS) $(RUNS) $(OPTIONS)

compare: tune
	$(OPTLEARN) run compare.yaml $(SETTINGS) $(RUNS) $(SUITES) $(OPTIONS)
