# `optlearn tune` draws fresh instances of these functions, and never the official ones.
# Every optimizer gets three open settings and as many runs, so that none is favoured.
plugins: [new_de.py]
problems: [{name: cec22, dim: 10}]
optimizers:
  - {name: new_de, population: {tune: [30, 300]}, f: {tune: [0.2, 1]}, cr: {tune: [0, 1]}}
  - name: [lsrtde, rdex]
    population_per_dim: {tune: [3, 30]}
    f_base: {tune: [0.2, 0.7]}
    elite_rate: {tune: [0.2, 1]}
  - name: [nlshade_lbc, lshade]
    population_per_dim: {tune: [3, 30]}
    archive_rate: {tune: [0, 3]}
    elite_rate: {tune: [0.05, 0.5]}
  - name: jso
    population_factor: {tune: [4, 40]}
    archive_rate: {tune: [0, 3]}
    elite_rate: {tune: [0.05, 0.5]}
  - {name: de, population_per_dim: {tune: [3, 30]}, f: {tune: [0.2, 1]}, cr: {tune: [0, 1]}}
tuning: {max_runs: 400}
