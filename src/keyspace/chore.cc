#include "keyspace/chore.h"

#include "base/guarded.h"

namespace winnow::keyspace {
namespace {

constexpr std::size_t kKeysPerWrite = 16;
constexpr Duration kPauseMin = std::chrono::milliseconds(500);
constexpr Duration kPauseAfterFailure = std::chrono::seconds(1);

}  // namespace

Duration Chore::PauseAfter(std::uint64_t rows) {
  return std::max<Duration>(kPauseMin, std::chrono::microseconds(rows));
}

void Chore::Write(std::function<Result<void>(KeyTransaction&)> work) {
  writes_.emplace_back().work = std::move(work);
}

void Chore::WriteEach(std::vector<std::string> names, const KeyWork& work) {
  const auto shared = std::make_shared<const std::vector<std::string>>(std::move(names));
  for (std::size_t first = 0; first < shared->size(); first += kKeysPerWrite) {
    const auto some =
        std::span(*shared).subspan(first, std::min(kKeysPerWrite, shared->size() - first));
    Write([shared, some, work](KeyTransaction& transaction) {
      return work(transaction, std::vector<std::string_view>(some.begin(), some.end()));
    });
  }
}

void Chore::Schedule(Duration pause) {
  const Runtime& runtime = tools_.runtime;
  Executor& pool = runtime.writers != nullptr ? *runtime.writers : runtime.steady;
  pool.PostAfter(pause, tasks_.Guard([this] { Run(); }));
}

void Chore::Run() {
  writes_.clear();
  if (!failure_.empty()) StartOver();
  failure_.clear();
  const Result<Duration> pause = Guarded([&]() -> Result<Duration> {
    KeyTransaction reader(tools_.transactions);
    WINNOW_TRY(reader.Begin(KeyTransaction::Sight::kNewest));
    return Step(reader);
  });
  if (!pause) writes_.clear();
  pause_ = pause.value_or(Duration());
  undone_ = writes_.size() + 1;
  for (KeyWrite& write : writes_) {
    write.done = [this](const Result<Sequence>& done) {
      Note(done ? Result<void>() : Fail(done.error()));
    };
    tools_.committer.Submit(write, tools_.runtime.foreground);
  }
  Note(pause ? Result<void>() : Fail(pause.error()));
}

void Chore::Note(const Result<void>& result) {
  std::unique_lock lock(mutex_);
  if (!result) failure_ = result.error().message;
  if (--undone_ != 0) return;
  const bool is_news = !failure_.empty() && std::exchange(reported_, failure_) != failure_;
  if (is_news && tools_.runtime.report && !tools_.transactions.scans.stop.stopped()) {
    tools_.runtime.report(true, fmt::format("{} failed: {}", name_, failure_));
  }
  const Duration pause = failure_.empty() ? pause_ : kPauseAfterFailure;
  lock.unlock();
  Schedule(pause);
}

}  // namespace winnow::keyspace
