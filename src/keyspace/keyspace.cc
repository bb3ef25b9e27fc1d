#include "keyspace/keyspace.h"

#include "base/guarded.h"
#include "keyspace/chores.h"

namespace winnow::keyspace {

Keyspace::Keyspace(Store& store, std::size_t cores)
    : store_(store),
      scans_{store.runtime().memory, searchers_, stop_},
      tools_{store.Keep(), layouts_, store.runtime().clock, scans_},
      committer_(tools_, store.runtime().foreground),
      load_(cores) {
  scans_.limits = store.options().limits;
  if (store.options().read_only) return;
  for (const auto make : {NewBackfill, NewReaper, NewReclaimer}) {
    chores_.push_back(make({tools_, committer_, store.runtime()}));
    chores_.back()->Start();
  }
  Tick();
}

Keyspace::~Keyspace() {
  stop_.Stop();
  tasks_.Close();
  committer_.Stop();
  for (const std::unique_ptr<Chore>& chore : chores_) chore->Stop();
}

Result<void> Keyspace::Read(const std::function<Result<void>(KeyTransaction&)>& work) {
  return Guarded([&]() -> Result<void> {
    KeyTransaction transaction(tools_);
    WINNOW_TRY(transaction.Begin(KeyTransaction::Sight::kPublished));
    return work(transaction);
  });
}

WriteLoad::Sample Keyspace::SampleLoad() const {
  const CommitCounters counters = committer_.counters();
  return {tools_.clock.Elapsed(), counters.writes, ProcessCpu(), search_cpu(), counters.busy};
}

void Keyspace::Tick() {
  load_.Note(SampleLoad());
  store_.runtime().foreground.PostAfter(std::chrono::seconds(1), tasks_.Guard([this] { Tick(); }));
}

double Keyspace::Headroom() const {
  return load_.HeadroomAt(SampleLoad(), access().LargestBacklog());
}

std::optional<WriteLoad::Estimate> Keyspace::EstimateLoad() const {
  return load_.EstimateAt(SampleLoad(), access().LargestBacklog());
}

}  // namespace winnow::keyspace
