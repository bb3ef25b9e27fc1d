#include "load/experiment.h"

#include <array>
#include <future>

#include "load/server_watch.h"

namespace winnow::load {
namespace {

constexpr std::array<IndexSet, 7> kIndexSets = {{
    {"none", "no index", 0, false, false, 0},
    {"one", "one index, TAG + NUMERIC", 1, false, false, 0},
    {"others", "one, and 50 on other prefixes", 1, false, false, 50},
    {"two", "two such", 2, false, false, 0},
    {"four", "four such", 4, false, false, 0},
    {"vector", "one, with a 1024-d HNSW field", 1, true, false, 0},
    {"text", "that, and an exact-match text index", 1, true, true, 0},
}};

constexpr double kMergesWanted = 3;
constexpr double kStretchMax = 10;

}  // namespace

std::span<const IndexSet> IndexSets() { return kIndexSets; }

Experiment::Experiment(const LoadOptions& options, const std::atomic<bool>& stop, RespLink link)
    : options_(options),
      stop_(stop),
      link_(std::move(link)),
      products_(options.prefix + "key:", SystemClock().UnixTime().count()) {}

Result<std::unique_ptr<Experiment>> Experiment::Connect(const LoadOptions& options,
                                                        const std::atomic<bool>& stop) {
  WINNOW_ASSIGN(RespLink link, RespLink::Connect(options.address));
  auto experiment = std::make_unique<Experiment>(options, stop, std::move(link));
  WINNOW_ASSIGN(experiment->loop_, OpenLoop::Connect(options.address, options.connections,
                                                     experiment->products_, options.keys));
  return experiment;
}

Result<void> Experiment::CreateIndex(std::string_view suffix, const std::string& prefix,
                                     std::vector<std::string> rest) {
  rest.insert(rest.begin(), {"FT.CREATE", fmt::format("{}index:{}", options_.prefix, suffix), "ON",
                             "HASH", "PREFIX", "1", prefix});
  WINNOW_TRY(link_.Call(rest));
  return {};
}

Result<void> Experiment::DropIndexes() {
  const Result<RespValue> names = link_.Call({"FT._LIST"});
  // A server that has no search has no indexes.
  if (!names)
    return names.error().code == ErrorCode::kInvalidInput ? Result<void>() : Fail(names.error());
  for (const RespValue& name : names->items) {
    if (name.text.starts_with(options_.prefix + "index:"))
      WINNOW_TRY(link_.Call({"FT.DROPINDEX", name.text}));
  }
  return {};
}

Result<void> Experiment::SetUp(const IndexSet& indexes) {
  constexpr std::array<std::array<const char*, 2>, 4> kFields = {
      {{"category", "price"}, {"brand", "stock"}, {"color", "rating"}, {"seller", "grams"}}};
  WINNOW_TRY(TearDown());
  const std::string keys = options_.prefix + "key:";
  for (std::size_t i = 0; i < indexes.plain + indexes.elsewhere; ++i) {
    const bool matches = i < indexes.plain;
    const auto& [tag, number] = kFields[i % kFields.size()];
    std::vector<std::string> schema = {"SCHEMA", tag, "TAG", number, "NUMERIC"};
    if (i == 0 && indexes.has_vector) {
      schema.insert(schema.end(),
                    {"embedding", "VECTOR", "HNSW", "6", "TYPE", "FLOAT32", "DIM",
                     std::to_string(kEmbeddingDimension), "DISTANCE_METRIC", "COSINE"});
    }
    WINNOW_TRY(CreateIndex(std::to_string(i),
                           matches ? keys : fmt::format("{}other{}:", options_.prefix, i), schema));
  }
  if (indexes.has_text)
    WINNOW_TRY(CreateIndex("sku", keys, {"NOSTOPWORDS", "SCHEMA", "sku", "TEXT", "NOSTEM"}));
  WINNOW_TRY(loop_->Fill());
  WINNOW_TRY(Settle(link_));
  return {};
}

Result<void> Experiment::TearDown() {
  constexpr std::size_t kKeysPerCall = 1000;
  WINNOW_TRY(DropIndexes());
  for (std::uint64_t next = 0; next < options_.keys;) {
    std::vector<std::string> words = {"DEL"};
    while (words.size() <= kKeysPerCall && next < options_.keys)
      words.push_back(products_.KeyOf(next++));
    WINNOW_TRY(link_.Call(words));
  }
  return {};
}

Result<Rung> Experiment::RunFor(double rate, double seconds, bool settles,
                                std::optional<double> p99_ms_max) {
  WINNOW_ASSIGN(const ServerState before, settles ? Settle(link_) : ServerState::Of(link_));
  // Another thread looks at the server, so that no write is late for it.
  std::vector<ServerState> states = {before};
  std::atomic<bool> has_merged = !before.merges;
  std::promise<void> ended;
  std::future<Result<void>> watched =
      std::async(std::launch::async, [&, end = ended.get_future()]() -> Result<void> {
        while (end.wait_for(std::chrono::milliseconds(500)) == std::future_status::timeout) {
          WINNOW_ASSIGN(states.emplace_back(), ServerState::Of(link_));
          if (states.back().merges >= before.merges.value_or(0) + kMergesWanted) has_merged = true;
        }
        return {};
      });
  std::size_t seen = 0;
  std::size_t slow = 0;
  const auto goes_on = [&](double so_far, const std::deque<float>& latencies) {
    for (; p99_ms_max && seen < latencies.size(); ++seen) slow += latencies[seen] > *p99_ms_max;
    const bool extends = p99_ms_max && !has_merged && 100 * slow <= seen + 100;
    return !stop_ && so_far < (extends ? kStretchMax * seconds : seconds);
  };
  const Result<Run> run = loop_->Write(rate, goes_on);
  ended.set_value();
  WINNOW_TRY(watched.get());
  if (!run) return Fail(run.error());
  if (stop_) return Fail(ErrorCode::kCancelled, "interrupted");

  Rung rung{rate, run->completed_rate(), run->Percentile(0.5), run->Percentile(0.99),
            run->busy_share};
  rung.backlog_grows = rung.completed_rate < 0.97 * rate ||
                       BacklogGrows(states, rate, static_cast<double>(options_.keys));
  if (!settles) return rung;
  rung.seconds = run->seconds;
  if (before.merges) rung.merges = *states.back().merges - *before.merges;
  WINNOW_ASSIGN(const ServerState after, Settle(link_));
  if (run->completed != 0)
    rung.server_cpu_us =
        1e6 * (after.cpu_seconds - before.cpu_seconds) / static_cast<double>(run->completed);
  return rung;
}

Result<Climb> Experiment::ClimbLadder(const std::function<void(const Rung&, bool)>& report) {
  const auto briefly = [&](double rate) { return RunFor(rate, options_.seconds, false); };
  const auto at_length = [&](double rate, double p99_ms_max) {
    return RunFor(rate, options_.long_seconds, true, p99_ms_max);
  };
  return Ladder{options_.start_rate, options_.rate_max, briefly, at_length, report}.Run();
}

}  // namespace winnow::load
