// Here the baseline is Boost.Compute.
#include <algorithm>
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/sort_by_key.hpp>
#include <boost/compute/container/vector.hpp>
#include <numeric>

#include "data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

namespace compute = boost::compute;
using PeerWords = compute::vector<std::uint32_t>;

Words read(const PeerWords& words, compute::command_queue& queue) {
  Words values(words.size());
  compute::copy(words.begin(), words.end(), values.begin(), queue);
  return values;
}

// Keys to sort, and where each one started. Every repeat on both sides begins by copying them.
struct Sorting {
  explicit Sorting(Setup& setup) : setup(setup) { std::iota(places.begin(), places.end(), 0); }

  Rows row(const char* name, hd::Program& step, auto with_peer) {
    const Batches batches = setup.on_gpu ? Batches{7, 3} : Batches{5, 1};
    const auto seconds = race({setup.running(step), setup.through_baseline(with_peer)}, batches);
    Words sorted = values;
    std::ranges::sort(sorted);
    check_equal("the sorted keys", keys.read(), sorted);
    check_equal("Boost.Compute's sorted keys", read(peer_keys, queue), sorted);
    return {{name, "Mkeys/s", 1e-6 * n / seconds[0], 1e-6 * n / seconds[1], at_least(1.0)}};
  }

  Setup& setup;
  int n = setup.on_gpu ? 1 << 25 : 1 << 22;
  Words values = random_words(n, 1), places = Words(n);
  hd::Array<std::uint32_t> unsorted{setup.device, values}, keys{setup.device, n};
  compute::command_queue queue{setup.baseline.queue().get()};
  PeerWords peer_unsorted{values, queue};
  PeerWords peer_keys = PeerWords(n, queue.get_context());
};

}  // namespace

Rows scan(Setup& setup) {
  const int n = setup.stream_size();
  Words values = random_words(n, 1);

  hd::Array<std::uint32_t> terms(setup.device, values), sums(setup.device, n);
  hd::Program step([&] { hd::exclusive_sum(sums, terms); }, setup.options);

  compute::command_queue queue(setup.baseline.queue().get());
  PeerWords peer_terms(values, queue), peer_sums(n, queue.get_context());
  const auto with_peer = [&] {
    compute::exclusive_scan(peer_terms.begin(), peer_terms.end(), peer_sums.begin(), queue);
  };

  const auto seconds =
      race({setup.running(step), setup.through_baseline(with_peer)}, setup.sweeps());
  std::exclusive_scan(values.begin(), values.end(), values.begin(), 0U);
  check_equal("the prefix sum", sums.read(), values);
  check_equal("Boost.Compute's prefix sum", read(peer_sums, queue), values);

  const double gigabytes = 8e-9 * n, rate = gigabytes / seconds[0];
  return {{"scan", "GB/s", rate, gigabytes / seconds[1], at_least(1.0), rate}};
}

Rows sort(Setup& setup) {
  Sorting s(setup);
  hd::Program step(
      [&] {
        s.keys = s.unsorted;
        hd::sort(s.keys);
      },
      setup.options);
  return s.row("sort", step, [&] {
    compute::copy(s.peer_unsorted.begin(), s.peer_unsorted.end(), s.peer_keys.begin(), s.queue);
    compute::sort(s.peer_keys.begin(), s.peer_keys.end(), s.queue);
  });
}

Rows sort_by_key(Setup& setup) {
  Sorting s(setup);
  hd::Array<std::uint32_t> places(setup.device, s.places), order(setup.device, s.n);
  hd::Program step(
      [&] {
        s.keys = s.unsorted;
        order = places;
        hd::sort_by_key(s.keys, order);
      },
      setup.options);

  PeerWords peer_places(s.places, s.queue), peer_order(s.n, s.queue.get_context());
  Rows rows = s.row("sort_by_key", step, [&] {
    compute::copy(s.peer_unsorted.begin(), s.peer_unsorted.end(), s.peer_keys.begin(), s.queue);
    compute::copy(peer_places.begin(), peer_places.end(), peer_order.begin(), s.queue);
    compute::sort_by_key(s.peer_keys.begin(), s.peer_keys.end(), peer_order.begin(), s.queue);
  });

  const auto key_at = [&](std::uint32_t place) { return s.values.at(place); };
  Words stable = s.places, peer_gathered = read(peer_order, s.queue);
  std::ranges::stable_sort(stable, {}, key_at);
  check_equal("the sorted values", order.read(), stable);
  // Boost.Compute does not promise a stable order.
  std::ranges::transform(peer_gathered, peer_gathered.begin(), key_at);
  check_equal("the keys of Boost.Compute's values", peer_gathered, s.keys.read());
  return rows;
}

}  // namespace bench
