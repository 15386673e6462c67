# Stages that compute write paper_figures/results/NAME, and stages that draw read only those.
# Each lists the code that it imports, which tests/test_pipeline.py checks.
stages:
  nips:  # Singh's Table 3 and Figure 4
    foreach:
      nips_absorbing:
        args: experiment=nips_absorbing
        experiment: nips_absorbing
      nips_rare_words:
        args: experiment=nips_rare_words
        experiment: nips_rare_words
      nips_readings:
        args: -m experiment=nips_absorbing 'reading=glob(*)'
        experiment: nips_absorbing
    do:
      cmd: &compute python -m bench ${item.args} report=false publish=paper_figures/results/${key}
      outs: &published
        - paper_figures/results/${key}: {cache: false, persist: true}
      deps: [
        conf/config.yaml, "conf/experiment/${item.experiment}.yaml", bench/cli/build.py, bench/cli/job.py,
        bench/cli/overrides.py, bench/cli/sweep.py, bench/data/cards.py, bench/data/fetch.py, bench/data/graph.py,
        bench/data/links.py, bench/data/nips.py, bench/data/profile.py, bench/data/splits.py, bench/errors.py,
        bench/evaluation/intervals.py, bench/evaluation/metrics.py, bench/evaluation/ranks.py,
        bench/evaluation/summary.py, bench/evaluation/tuning.py, bench/memory.py, bench/methods/absorbing.py,
        bench/methods/amazon.py, bench/methods/common.py, bench/methods/cosine.py, bench/methods/popularity.py,
        bench/methods/spectral.py, bench/methods/transitions.py, bench/numerics/lanes.py, bench/numerics/neighbours.py,
        bench/numerics/products.py, bench/numerics/propagation.py, bench/numerics/ranks.py,
        bench/numerics/similarity.py, bench/numerics/singular.py, bench/numerics/threads.py, bench/numerics/two_step.py,
        bench/places.py, bench/report/combine.py, bench/report/folder.py, bench/results.py, bench/schema.py,
        bench/scoring.py, bench/seeds.py, bench/studies/cache.py, bench/studies/context.py, bench/studies/engine.py,
        bench/studies/ranking.py, bench/studies/trials.py, conf/dataset/nips.yaml, conf/methods/absorbing.yaml,
        conf/methods/absorbing_1.yaml, conf/methods/amazon.yaml, conf/methods/cosine_1.yaml,
        conf/methods/cosine_10.yaml, conf/methods/cosine_100.yaml, conf/methods/cosine_1000.yaml,
        conf/methods/cosine_all.yaml, conf/methods/popularity.yaml, conf/methods/spectral_a.yaml,
        conf/methods/spectral_b.yaml, conf/methods/unbiased.yaml, conf/reading, datasets/nips.toml,
        ]

  gaming:  # Singh's Tables 1 and 2, and the sweep over homophily
    foreach:
      gaming_small:
        args: experiment=gaming_small
        experiment: gaming_small
        data: gaming_small
      gaming_large:
        args: experiment=gaming_large
        experiment: gaming_large
        data: gaming_large
      homophily:
        args: -m experiment=homophily dataset.homophily=0,0.05,0.1,0.2,0.3,0.45,0.6,0.9
        experiment: homophily
        data: gaming_large
    do:
      cmd: *compute
      outs: *published
      deps: [
        conf/config.yaml, "conf/experiment/${item.experiment}.yaml", "conf/dataset/${item.data}.yaml",
        bench/cli/build.py, bench/cli/job.py, bench/cli/overrides.py, bench/cli/sweep.py, bench/data/cards.py,
        bench/data/fetch.py, bench/data/gaming.py, bench/data/graph.py, bench/data/links.py, bench/data/profile.py,
        bench/data/splits.py, bench/errors.py, bench/evaluation/intervals.py, bench/evaluation/metrics.py,
        bench/evaluation/ranks.py, bench/evaluation/summary.py, bench/evaluation/tuning.py, bench/memory.py,
        bench/methods/absorbing.py, bench/methods/amazon.py, bench/methods/common.py, bench/methods/cosine.py,
        bench/methods/popularity.py, bench/methods/spectral.py, bench/methods/transitions.py, bench/numerics/lanes.py,
        bench/numerics/neighbours.py, bench/numerics/products.py, bench/numerics/propagation.py,
        bench/numerics/ranks.py, bench/numerics/similarity.py, bench/numerics/singular.py, bench/numerics/threads.py,
        bench/numerics/two_step.py, bench/places.py, bench/report/combine.py, bench/report/folder.py, bench/results.py,
        bench/schema.py, bench/scoring.py, bench/seeds.py, bench/studies/cache.py, bench/studies/context.py,
        bench/studies/engine.py, bench/studies/ranking.py, bench/studies/trials.py, conf/methods/absorbing.yaml,
        conf/methods/absorbing_1.yaml, conf/methods/amazon.yaml, conf/methods/cosine_1.yaml,
        conf/methods/cosine_10.yaml, conf/methods/cosine_100.yaml, conf/methods/cosine_1000.yaml,
        conf/methods/cosine_all.yaml, conf/methods/popularity.yaml, conf/methods/spectral_a.yaml,
        conf/methods/spectral_b.yaml, conf/methods/unbiased.yaml,
        ]

  walk:  # Figure 1, the generator's statistics, and the walk at scale
    foreach:
      chain:
        args: experiment=chain
        experiment: chain
        study: chain
      gaming_statistics:
        args: experiment=gaming_statistics
        experiment: gaming_statistics
        study: gaming_statistics
      monte_carlo:
        args: experiment=monte_carlo
        experiment: monte_carlo
        study: walk_scaling
      walk_scaling:
        args: experiment=walk_scaling
        experiment: walk_scaling
        study: walk_scaling
    do:
      cmd: *compute
      outs: *published
      deps: [
        conf/config.yaml, "conf/experiment/${item.experiment}.yaml", "bench/studies/${item.study}.py",
        bench/cli/build.py, bench/cli/job.py, bench/cli/overrides.py, bench/data/cards.py, bench/data/fetch.py,
        bench/data/gaming.py, bench/data/graph.py, bench/data/links.py, bench/data/profile.py, bench/data/splits.py,
        bench/errors.py, bench/evaluation/intervals.py, bench/evaluation/metrics.py, bench/evaluation/ranks.py,
        bench/evaluation/summary.py, bench/memory.py, bench/methods/absorbing.py, bench/methods/common.py,
        bench/methods/id_order.py, bench/methods/monte_carlo.py, bench/methods/transitions.py, bench/numerics/lanes.py,
        bench/numerics/neighbours.py, bench/numerics/products.py, bench/numerics/propagation.py,
        bench/numerics/ranks.py, bench/numerics/similarity.py, bench/numerics/simulation.py, bench/numerics/threads.py,
        bench/places.py, bench/report/folder.py, bench/results.py, bench/schema.py, bench/scoring.py, bench/seeds.py,
        bench/studies/cache.py, bench/studies/context.py, bench/studies/cost.py, bench/studies/engine.py,
        conf/dataset/gaming_large.yaml, conf/dataset/gaming_small.yaml,
        ]

  kernels:  # Kunegis's three plots, and the kernels at scale
    foreach:
      kernels_movielens:
        args: experiment=kernels_ratings
        experiment: kernels_ratings
        data: movielens
      kernels_slashdot:
        args: experiment=kernels_signed
        experiment: kernels_signed
        data: slashdot
      kernels_bitcoin:
        args: experiment=kernels_signed dataset=bitcoin
        experiment: kernels_signed
        data: bitcoin
      kernels_scaling:
        args: experiment=kernels_scaling
        experiment: kernels_scaling
        data: slashdot
    do:
      cmd: *compute
      outs: *published
      deps: [
        conf/config.yaml, "conf/experiment/${item.experiment}.yaml", "conf/dataset/${item.data}.yaml",
        "datasets/${item.data}.toml", "bench/studies/${item.experiment}.py", bench/cli/build.py, bench/cli/job.py,
        bench/cli/overrides.py, bench/data/cards.py, bench/data/fetch.py, bench/data/graph.py, bench/data/links.py,
        bench/data/movielens.py, bench/data/pair_splits.py, bench/data/signed.py, bench/data/splits.py, bench/errors.py,
        bench/evaluation/curve_contrasts.py, bench/evaluation/curves.py, bench/evaluation/intervals.py,
        bench/evaluation/predictions.py, bench/evaluation/ranks.py, bench/kernels, bench/memory.py,
        bench/numerics/components.py, bench/numerics/davidson.py, bench/numerics/eigenpairs.py, bench/numerics/lanes.py,
        bench/numerics/products.py, bench/numerics/ranks.py, bench/numerics/singles.py, bench/numerics/singular.py,
        bench/numerics/threads.py, bench/numerics/two_step.py, bench/numerics/weighted_mean.py, bench/places.py,
        bench/report/folder.py, bench/results.py, bench/schema.py, bench/scoring.py, bench/seeds.py,
        bench/studies/cache.py, bench/studies/context.py, bench/studies/cost.py, bench/studies/engine.py,
        bench/studies/kernel_curves.py,
        ]

  compare:  # every method on the real social networks
    foreach:
      compare_youtube:
        args: experiment=compare dataset=youtube
        experiment: compare
        data: youtube
      compare_lastfm:
        args: experiment=compare dataset=lastfm
        experiment: compare
        data: lastfm
      compare_filmtrust:
        args: experiment=compare dataset=filmtrust
        experiment: compare
        data: filmtrust
    do:
      cmd: *compute
      outs: *published
      deps: [
        conf/config.yaml, "conf/experiment/${item.experiment}.yaml", "conf/dataset/${item.data}.yaml",
        "datasets/${item.data}.toml", bench/cli/build.py, bench/cli/job.py, bench/cli/overrides.py, bench/data/cards.py,
        bench/data/fetch.py, bench/data/graph.py, bench/data/links.py, bench/data/profile.py, bench/data/social.py,
        bench/data/splits.py, bench/errors.py, bench/evaluation/intervals.py, bench/evaluation/metrics.py,
        bench/evaluation/ranks.py, bench/evaluation/summary.py, bench/evaluation/tuning.py, bench/kernels/functions.py,
        bench/kernels/networks.py, bench/kernels/reduced.py, bench/kernels/spectra.py, bench/memory.py,
        bench/methods/absorbing.py, bench/methods/amazon.py, bench/methods/common.py, bench/methods/cosine.py,
        bench/methods/ease.py, bench/methods/ials.py, bench/methods/id_order.py, bench/methods/item_knn.py,
        bench/methods/item_neighbours.py, bench/methods/kernel.py, bench/methods/learned, bench/methods/linear.py,
        bench/methods/pagerank.py, bench/methods/popularity.py, bench/methods/pure_svd.py, bench/methods/rp3beta.py,
        bench/methods/spectral.py, bench/methods/transitions.py, bench/methods/utility.py, bench/numerics/components.py,
        bench/numerics/davidson.py, bench/numerics/eigenpairs.py, bench/numerics/gram.py, bench/numerics/lanes.py,
        bench/numerics/neighbours.py, bench/numerics/products.py, bench/numerics/propagation.py,
        bench/numerics/ranks.py, bench/numerics/shortlist.py, bench/numerics/similarity.py, bench/numerics/singles.py,
        bench/numerics/singular.py, bench/numerics/strongest.py, bench/numerics/threads.py, bench/numerics/two_step.py,
        bench/places.py, bench/report/folder.py, bench/results.py, bench/schema.py, bench/scoring.py, bench/seeds.py,
        bench/studies/cache.py, bench/studies/context.py, bench/studies/engine.py, bench/studies/ranking.py,
        bench/studies/trials.py, conf/methods/absorbing.yaml, conf/methods/absorbing_utility.yaml,
        conf/methods/amazon.yaml, conf/methods/amazon_utility.yaml, conf/methods/cosine.yaml,
        conf/methods/cosine_10.yaml, conf/methods/cosine_100.yaml, conf/methods/cosine_utility.yaml,
        conf/methods/ease_utility.yaml, conf/methods/ials_utility.yaml, conf/methods/item_knn_utility.yaml,
        conf/methods/kernel_exponential.yaml, conf/methods/kernel_stochastic.yaml, conf/methods/learned.yaml,
        conf/methods/pagerank_utility.yaml, conf/methods/popularity.yaml, conf/methods/popularity_utility.yaml,
        conf/methods/pure_svd_utility.yaml, conf/methods/rp3beta_utility.yaml, conf/methods/spectral_a.yaml,
        conf/methods/spectral_b.yaml, conf/methods/unbiased.yaml,
        ]

  learned:  # the rest of the leaderboard, the ablation, and the price of utility
    foreach:
      leaderboard_nips:
        args: experiment=leaderboard dataset=nips split.validation=1000 split.test=1000
        experiment: leaderboard
        data: nips
      leaderboard_gaming:
        args: experiment=leaderboard dataset=gaming_small
        experiment: leaderboard
        data: gaming_small
      ablation_nips:
        args: experiment=ablation dataset=nips repeats=1 split.test=10000
        experiment: ablation
        data: nips
      ablation_youtube:
        args: experiment=ablation dataset=youtube repeats=1 split.test=10000
        experiment: ablation
        data: youtube
      utility_tradeoff:
        args: experiment=utility_tradeoff dataset=nips split.validation=1000 split.test=1000
        experiment: utility_tradeoff
        data: nips
    do:
      cmd: *compute
      outs: *published
      deps: [
        conf/config.yaml, "conf/experiment/${item.experiment}.yaml", "conf/dataset/${item.data}.yaml",
        bench/cli/build.py, bench/cli/job.py, bench/cli/overrides.py, bench/data/cards.py, bench/data/fetch.py,
        bench/data/gaming.py, bench/data/graph.py, bench/data/links.py, bench/data/nips.py, bench/data/profile.py,
        bench/data/social.py, bench/data/splits.py, bench/errors.py, bench/evaluation/intervals.py,
        bench/evaluation/metrics.py, bench/evaluation/ranks.py, bench/evaluation/summary.py, bench/evaluation/tuning.py,
        bench/memory.py, bench/methods/absorbing.py, bench/methods/amazon.py, bench/methods/common.py,
        bench/methods/cosine.py, bench/methods/ease.py, bench/methods/ials.py, bench/methods/id_order.py,
        bench/methods/item_knn.py, bench/methods/item_neighbours.py, bench/methods/learned, bench/methods/linear.py,
        bench/methods/pagerank.py, bench/methods/popularity.py, bench/methods/pure_svd.py, bench/methods/rp3beta.py,
        bench/methods/transitions.py, bench/methods/utility.py, bench/numerics/gram.py, bench/numerics/lanes.py,
        bench/numerics/neighbours.py, bench/numerics/products.py, bench/numerics/propagation.py,
        bench/numerics/ranks.py, bench/numerics/shortlist.py, bench/numerics/similarity.py, bench/numerics/strongest.py,
        bench/numerics/threads.py, bench/numerics/two_step.py, bench/places.py, bench/report/folder.py,
        bench/results.py, bench/schema.py, bench/scoring.py, bench/seeds.py, bench/studies/cache.py,
        bench/studies/context.py, bench/studies/engine.py, bench/studies/ranking.py, bench/studies/trials.py,
        conf/methods/absorbing_utility.yaml, conf/methods/amazon_utility.yaml, conf/methods/cosine_utility.yaml,
        conf/methods/ease_utility.yaml, conf/methods/ials_utility.yaml, conf/methods/item_knn_utility.yaml,
        conf/methods/learned.yaml, conf/methods/pagerank_utility.yaml, conf/methods/popularity_utility.yaml,
        conf/methods/pure_svd_utility.yaml, conf/methods/rp3beta_utility.yaml, datasets/nips.toml, datasets/youtube.toml,
        ]

  draw_papers:
    cmd: python -m bench experiment=figures part=papers
    deps:
      - bench/report
      - paper_figures/results/chain
      - paper_figures/results/gaming_small
      - paper_figures/results/gaming_large
      - paper_figures/results/nips_absorbing
      - paper_figures/results/nips_rare_words
      - paper_figures/results/nips_readings
      - paper_figures/results/gaming_statistics
      - paper_figures/results/kernels_movielens
      - paper_figures/results/kernels_slashdot
      - paper_figures/results/kernels_bitcoin
    outs:
      - paper_figures/papers: {cache: false, persist: true}
    metrics:
      - paper_figures/papers.json: {cache: false, persist: true}

  draw_further:
    cmd: python -m bench experiment=figures part=further
    deps:
      - bench/report
      - paper_figures/results/leaderboard_nips
      - paper_figures/results/compare_youtube
      - paper_figures/results/compare_lastfm
      - paper_figures/results/compare_filmtrust
      - paper_figures/results/leaderboard_gaming
      - paper_figures/results/ablation_nips
      - paper_figures/results/ablation_youtube
      - paper_figures/results/utility_tradeoff
      - paper_figures/results/homophily
      - paper_figures/results/monte_carlo
      - paper_figures/results/walk_scaling
      - paper_figures/results/kernels_scaling
      - paper_figures/results/speed
    outs:
      - paper_figures/further: {cache: false, persist: true}
    metrics:
      - paper_figures/further.json: {cache: false, persist: true}

  gallery:
    cmd: python -m bench experiment=figures part=index
    deps: [bench/report, paper_figures/papers, paper_figures/further]
    outs:
      - paper_figures/README.md: {cache: false, persist: true}
