# Stages that compute write paper_figures/results/NAME, and stages that draw read only those.
# Any change to the code makes a stage look stale. tests/test_pipeline.py replays a sample, to show whether it is.
stages:
  papers:
    foreach:
      chain: experiment=chain
      gaming_statistics: experiment=gaming_statistics
      gaming_small: experiment=gaming_small
      gaming_large: experiment=gaming_large
      nips_absorbing: experiment=nips_absorbing
      nips_rare_words: experiment=nips_rare_words
      nips_explained: experiment=nips_explained
      nips_readings: -m experiment=nips_absorbing 'reading=glob(*)' second_reading=null 'evaluation.metrics=[r_population,r_user,link_recall]'
      kernels_movielens: experiment=kernels_ratings
      kernels_filmtrust: experiment=kernels_ratings dataset=filmtrust repeats=1
      kernels_slashdot_full: experiment=kernels_full_rank
      kernels_slashdot: experiment=kernels_signed
      kernels_bitcoin: experiment=kernels_signed dataset=bitcoin
    do: &compute
      cmd: python -m bench ${item} report=false publish=paper_figures/results/${key}
      deps: [bench, conf, datasets, requirements.lock]
      outs:
        - paper_figures/results/${key}: {cache: false, persist: true}

  further:
    foreach:
      replicate_gowalla: experiment=replicate_gowalla
      replicate_yelp2018: experiment=replicate_yelp2018
      benchmark_lastfm: experiment=benchmark dataset=lastfm_split methods.route._target_=bench.methods.learned.BestRoute methods.blend._target_=bench.methods.learned.LinearBlend
      benchmark_douban: experiment=benchmark dataset=douban_book methods.route._target_=bench.methods.learned.BestRoute methods.blend._target_=bench.methods.learned.LinearBlend
      benchmark_yelp_social: experiment=benchmark dataset=yelp_social methods.route._target_=bench.methods.learned.BestRoute methods.blend._target_=bench.methods.learned.LinearBlend
      benchmark_gowalla: experiment=benchmark dataset=gowalla methods.route._target_=bench.methods.learned.BestRoute methods.blend._target_=bench.methods.learned.LinearBlend
      benchmark_yelp2018: experiment=benchmark dataset=yelp2018 'methods=[popularity,cosine,ease,gf_cf,bspm,cheby_cf,best_route,linear_blend,learned]'
      neural_lastfm: experiment=neural
      neural_douban: experiment=neural dataset=douban_book 'methods=[bpr,light_gcn,xsimgcl]'
      neural_yelp_social: experiment=neural dataset=yelp_social 'methods=[light_gcn]'
      friends_lastfm: experiment=friends
      friends_douban: experiment=friends dataset=douban_book
      friends_yelp_social: experiment=friends dataset=yelp_social
      compare_youtube: experiment=compare dataset=youtube repeats=1 split.validation=4000 split.test=10000
      compare_lastfm: experiment=compare dataset=lastfm repeats=2 split.test=5000
      compare_filmtrust: experiment=compare dataset=filmtrust
      leaderboard_nips: experiment=leaderboard dataset=nips repeats=1 split.validation=4000 split.test=5000 second_reading.utility=links
      leaderboard_gaming: experiment=leaderboard dataset=gaming_small repeats=1 split.validation=4000 split.test=10000
      ablation_nips: experiment=ablation dataset=nips repeats=1 split.test=10000
      ablation_youtube: experiment=ablation dataset=youtube repeats=1 split.test=10000
      utility_tradeoff: experiment=utility_tradeoff dataset=nips repeats=1 split.validation=1000 split.test=5000
      gaming_fit: experiment=gaming_fit
      homophily: -m experiment=homophily dataset.homophily=0,0.05,0.1,0.2,0.3,0.45,0.6,0.9
      monte_carlo: experiment=monte_carlo
      walk_scaling: experiment=walk_scaling
      kernels_scaling: experiment=kernels_scaling
      memory: experiment=memory
    do: *compute

  draw_papers:
    cmd: python -m bench experiment=figures part=papers
    deps:
      - bench/report
      - paper_figures/results/chain
      - paper_figures/results/gaming_statistics
      - paper_figures/results/gaming_small
      - paper_figures/results/gaming_large
      - paper_figures/results/nips_absorbing
      - paper_figures/results/nips_rare_words
      - paper_figures/results/nips_explained
      - paper_figures/results/nips_readings
      - paper_figures/results/kernels_movielens
      - paper_figures/results/kernels_filmtrust
      - paper_figures/results/kernels_slashdot_full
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
      - paper_figures/results/replicate_gowalla
      - paper_figures/results/replicate_yelp2018
      - paper_figures/results/benchmark_lastfm
      - paper_figures/results/benchmark_douban
      - paper_figures/results/benchmark_yelp_social
      - paper_figures/results/benchmark_gowalla
      - paper_figures/results/benchmark_yelp2018
      - paper_figures/results/neural_lastfm
      - paper_figures/results/neural_douban
      - paper_figures/results/neural_yelp_social
      - paper_figures/results/friends_lastfm
      - paper_figures/results/friends_douban
      - paper_figures/results/friends_yelp_social
      - paper_figures/results/compare_youtube
      - paper_figures/results/compare_lastfm
      - paper_figures/results/compare_filmtrust
      - paper_figures/results/leaderboard_nips
      - paper_figures/results/leaderboard_gaming
      - paper_figures/results/ablation_nips
      - paper_figures/results/ablation_youtube
      - paper_figures/results/utility_tradeoff
      - paper_figures/results/gaming_fit
      - paper_figures/results/homophily
      - paper_figures/results/monte_carlo
      - paper_figures/results/walk_scaling
      - paper_figures/results/kernels_scaling
      - paper_figures/results/memory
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
