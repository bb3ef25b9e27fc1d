#include "keyspace/write_load.h"

#include <algorithm>

namespace winnow::keyspace {

void WriteLoad::Note(const Sample& sample) {
  constexpr Duration kWindow = std::chrono::seconds(10);
  const std::scoped_lock lock(mutex_);
  samples_.push_back(sample);
  while (sample.time - samples_.front().time >= kWindow) samples_.pop_front();
}

std::optional<WriteLoad::Estimate> WriteLoad::EstimateAt(const Sample& now, double backlog) const {
  const std::scoped_lock lock(mutex_);
  if (samples_.empty() || now.writes <= samples_.front().writes) return std::nullopt;
  return Measure(now, backlog);
}

double WriteLoad::HeadroomAt(const Sample& now, double backlog) const {
  const std::scoped_lock lock(mutex_);
  return samples_.empty() ? 0 : Measure(now, backlog).headroom;
}

WriteLoad::Estimate WriteLoad::Measure(const Sample& now, double backlog) const {
  const auto since = [&](Duration Sample::* total) {
    return std::max(std::chrono::duration<double>(now.*total - samples_.front().*total).count(),
                    1e-9);
  };
  const auto writes = static_cast<double>(now.writes - samples_.front().writes);
  const double searching = since(&Sample::search_cpu);
  const double writing = std::max(since(&Sample::cpu) - searching, 1e-9);
  const double available =
      std::max(static_cast<double>(cores_) * since(&Sample::time) - searching, writing);
  const double used =
      std::min(std::max(writing / available, since(&Sample::serial) / since(&Sample::time)), 1.0);
  const double rate = writes / since(&Sample::time);
  const double cost = 1e6 * writing / std::max(writes, 1.0);
  // Writers are being slowed already, whatever the cores have left.
  if (backlog > 0) return {rate, cost, rate, 0};
  return {rate, cost, rate / used, 1 - used};
}

}  // namespace winnow::keyspace
