#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "base/clock.h"
#include "load/products.h"
#include "load/resp_link.h"

namespace winnow::load {

// What came of writing at one rate.
struct Run {
  // In milliseconds, from when each was due.
  [[nodiscard]] double Percentile(double share) const;
  [[nodiscard]] double completed_rate() const { return static_cast<double>(completed) / seconds; }

  double rate = 0;
  double seconds = 0;  // Until the last reply.
  std::uint64_t completed = 0;
  std::deque<float>
      latencies;          // Ascending. One that was never sent counts as far as it had waited.
  double busy_share = 0;  // Of a core, that the generator itself took.
};

// Is told the latencies so far, in the order of their replies.
using GoesOn = std::function<bool(double seconds, const std::deque<float>& latencies)>;

// Sends writes when they are due, whether or not the earlier ones have been answered. Each
// connection has one at a time, and those that find none free wait here, with their clocks running.
class OpenLoop {
 public:
  static Result<std::unique_ptr<OpenLoop>> Connect(const Address& address, std::size_t connections,
                                                   Products& products, std::uint64_t keys);
  OpenLoop(const OpenLoop&) = delete;
  OpenLoop& operator=(const OpenLoop&) = delete;
  ~OpenLoop();

  // To keys drawn at random. `goes_on` ends it. What is then
  // overdue gets one more second to be sent.
  Result<Run> Write(double rate, const GoesOn& goes_on);
  // Each key once, as fast as the server takes them.
  Result<Run> Fill();

 private:
  struct Schedule;

  OpenLoop(Products& products, std::uint64_t keys);

  Result<Run> Follow(Schedule& schedule);
  Result<void> Await(Duration patience, Duration start, Run& run);

  Products& products_;
  const std::uint64_t keys_;
  Random random_{7};
  const int poller_;
  std::vector<RespLink> links_;
  std::vector<Duration> due_;  // Of each link's request, from the start.
  std::deque<std::size_t> free_;
};

}  // namespace winnow::load
