#include "sql/engine_state.h"

namespace winnow {

Executor& SqlEngine::State::backups() {
  std::call_once(backups_started_,
                 [this] { backups_.emplace(2, ThreadExecutor::Priority::kSteady); });
  return *backups_;
}

SqlEngine::SqlEngine(Store& store, SqlOptions options)
    : state_(std::make_unique<State>(store, std::move(options))) {}

SqlEngine::~SqlEngine() = default;

SessionRegistry& SqlEngine::sessions() { return state_->sessions; }

Result<void> SqlEngine::Settle() { return state_->sequences.Settle(); }

}  // namespace winnow
