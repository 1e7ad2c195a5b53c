# `make` tunes new_de.py and its rivals, audits, ablates and compares it, and builds results/paper.pdf.
# `make TINY=1` does the same in a minute, with figures that mean nothing.
# NAME is the optimizer's registered name, as the three experiment files give it.
NAME := new_de
LABEL := NewDE
OPTLEARN ?= optlearn
OPTIONS ?=

ifdef TINY
TUNING := --set stop.budget=300 --set 'tuning={max_runs: 12, test_runs: 2}' \
	--set 'problems.cec22.function=[1, 4, 5]'
AUDITING := --budget 100
RUNS := --set stop.budget=300 --set runs=6 --set 'problems.cec22.function=[1, 4, 5, 10]'
SUITES := --set 'problems.cec17.function=[4, 5, 18]'
endif

TUNED := --set tuned=results/tune
# Quiet, unless it fails: then the log's errors are shown, with the lines that follow them.
LATEX = pdflatex -interaction=batchmode -halt-on-error -file-line-error -output-directory=results \
	paper.tex > /dev/null || { grep -E -A 3 '^(!|.*:[0-9]+: )' results/paper.log; \
	echo "LaTeX failed. Its whole log is results/paper.log."; exit 1; }

# optlearn itself knows which runs are due, so every step is always asked.
.PHONY: paper pdf tune audit ablation compare

paper: audit ablation compare
	@$(MAKE) --no-print-directory pdf

pdf:
	@$(LATEX)
	@bibtex -terse results/paper
	@$(LATEX)
	@$(LATEX)
	@grep -E 'Warning|Overfull' results/paper.log; echo "The paper is results/paper.pdf."

tune:
	$(OPTLEARN) tune tune.yaml $(TUNING) $(OPTIONS)

audit: tune
	$(OPTLEARN) audit ablation.yaml --name audit --set 'optimizers={name: $(NAME), label: $(LABEL)}' \
		$(TUNED) $(AUDITING) $(OPTIONS)

ablation: tune
	$(OPTLEARN) run ablation.yaml $(TUNED) $(RUNS) $(OPTIONS)

compare: tune
	$(OPTLEARN) run compare.yaml $(TUNED) $(RUNS) $(SUITES) $(OPTIONS)
