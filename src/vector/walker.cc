#include "vector/walker.h"

namespace winnow {

void Walker::Start(const CodeSet& codes, const Graph& graph, std::size_t width,
                   std::size_t capacity) {
  graph_ = &graph;
  records_ = codes.records.data();
  record_bytes_ = codes.codebook->record_bytes();
  // Longer records are read for long enough that the hardware's prefetcher takes over.
  constexpr std::size_t kPrefetchBytesMax = 512;
  prefetch_bytes_ = std::min(record_bytes_, kPrefetchBytesMax);
  beam_.Reset(width, capacity);
  fresh_.resize(2 * (graph.degree() + 1));
  scores_.resize(RoundUp(graph.degree(), kScoreGroup));
  kept_.resize(graph.degree());
  visits_.Reserve(graph.nodes());
  if (++epoch_ == 0) {
    std::fill(visits_.begin(), visits_.end(), 0);
    epoch_ = 1;
  }
}

}  // namespace winnow
