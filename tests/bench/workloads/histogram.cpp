#include "data.hpp"
#include "workload.hpp"

namespace bench {

// Counts words by their top byte. On both sides a group counts a chunk in local memory, and on a
// CPU the group is one work-item, which needs no atomics there.
Rows histogram(Setup& setup) {
  constexpr int bins = 256;
  const int n = setup.stream_size();
  const int groups = setup.on_gpu ? 8192 : 64, items = setup.on_gpu ? 256 : 1, chunk = n / groups;
  const Words values = random_words(n, 1);

  hd::Array<std::uint32_t> words(setup.device, values), counts(setup.device, bins);
  const auto count_chunk = [&](hd::Index group, hd::Index item) {
    hd::LocalArray<std::uint32_t> own(bins);
    hd::for_(item, bins, items, [&](hd::Index bin) { own[bin] = 0; });
    hd::barrier();
    hd::for_(0, chunk, 4 * items, [&](hd::Index first) {
      std::vector<hd::Expr<std::uint32_t>> four;
      for (int j = 0; j < 4; ++j) four.push_back(words[group * chunk + first + j * items + item]);
      for (const auto& word : four) {
        if (items > 1)
          hd::atomic_add(own[word >> 24], 1);
        else
          own[word >> 24] += 1;
      }
    });
    hd::barrier();
    hd::for_(item, bins, items, [&](hd::Index bin) { hd::atomic_add(counts[bin], own[bin]); });
  };
  hd::Program step([&] { hd::for_each_group(groups, items, count_chunk); }, setup.options);
  hd::Program unguarded([&] { hd::for_each_group(groups, items, count_chunk); },
                        setup.without_guards());

  Baseline& baseline = setup.baseline;
  const auto hand_words = baseline.filled(n, 0), hand_counts = baseline.filled(bins, 0);
  baseline.write(hand_words, values);
  const auto kernel =
      baseline.kernel("-DHISTOGRAM", setup.on_gpu ? "histogram_gpu" : "histogram_cpu", hand_words,
                      hand_counts, cl_uint(chunk / 4));
  const auto by_hand = [&] { baseline.launch(kernel, groups * items, items); };

  const Batches batches = setup.sweeps();
  const auto seconds = race(
      {setup.running(step), setup.through_baseline(by_hand), setup.running(unguarded)}, batches);
  Words expected(bins);
  for (const std::uint32_t value : values) expected[value >> 24] += batches.total();
  check_equal("the baseline's histogram", baseline.read<std::uint32_t>(hand_counts, bins),
              expected);
  for (std::uint32_t& count : expected) count *= 2;
  check_equal("the histogram", counts.read(), expected);

  const double gigabytes = 4e-9 * n, rate = gigabytes / seconds[0];
  return {{"histogram", "GB/s", rate, gigabytes / seconds[1], at_least(1.0), rate},
          {"  against no guards", "GB/s", rate, gigabytes / seconds[2], at_least(0.95)}};
}

}  // namespace bench
