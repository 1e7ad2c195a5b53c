# `make` tunes, audits, ablates and compares new_de.py, and builds results/paper.pdf.
# `make TINY=1` does the same in seconds, with figures that mean nothing.
# NAME is the optimizer's registered name, as the three experiment files give it.
NAME := new_de
LABEL := NewDE
OPTLEARN ?= optlearn
OPTIONS ?=

ifdef TINY
TUNING := --set stop.budget=300 --set 'tuning={max_runs: 12, test_runs: 1}'
AUDITING := --budget 100
RUNS := --set stop.budget=300 --set runs=5 --set 'problems.cec22.function=[1, 4, 5, 10]'
SUITES := --set 'problems.cec17.function=[4, 5, 10]'
endif

TUNED := results/tune/tuning/tuned.yaml
# Each setting of the tuned entry, as a change to every entry of that name. Where tuning did not
# beat the defaults, the entry has none.
SETTINGS = $(shell grep -oE '\w+: [^,}]+' $(TUNED) | grep -vE '^(name|label):' \
	| sed 's/^/--set optimizers.$(NAME)./; s/: /=/')

# optlearn itself knows which runs are due, so every step is always asked.
.PHONY: paper tune audit ablation compare

paper: audit ablation compare
	for pass in 1 2; do \
		pdflatex -interaction=batchmode -halt-on-error -output-directory=results paper.tex || exit; \
	done

tune:
	$(OPTLEARN) tune tune.yaml $(TUNING) $(OPTIONS)

audit: tune
	$(OPTLEARN) audit ablation.yaml --name audit --set 'optimizers={name: $(NAME), label: $(LABEL)}' \
		$(SETTINGS) $(AUDITING) $(OPTIONS)

ablation: tune
	$(OPTLEARN) run ablation.yaml $(SETTINGS) $(RUNS) $(OPTIONS)

compare: tune
	$(OPTLEARN) run compare.yaml $(SETTINGS) $(RUNS) $(SUITES) $(OPTIONS)
