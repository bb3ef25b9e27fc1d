#pragma once

#include <memory>
#include <string>

#include "server/server.h"

namespace winnow {

// A data folder that this process holds, for one command.
class OwnFolder {
 public:
  explicit OwnFolder(std::optional<std::size_t> memory_bytes = {})
      : system_(memory_bytes.value_or(DefaultMemoryBudget())) {}

  Result<void> Open(const std::string& data_dir, StoreOptions options = {}) {
    WINNOW_ASSIGN(options.merge_threads, ResolveThreads(0));
    WINNOW_ASSIGN(store_, Store::Open(runtime_, data_dir, options));
    engine_ = std::make_unique<SqlEngine>(*store_, DefaultSqlOptions());
    return {};
  }

  [[nodiscard]] Store& store() const { return *store_; }
  [[nodiscard]] SqlEngine& engine() const { return *engine_; }

  // No session may be left.
  Result<void> Close() {
    const Result<void> settled = engine_->Settle();
    engine_.reset();
    const Result<void> closed = store_->Close();
    return closed ? settled : closed;
  }

 private:
  SystemRuntime system_;
  Runtime runtime_ = system_.get();
  std::unique_ptr<Store> store_;
  std::unique_ptr<SqlEngine> engine_;
};

}  // namespace winnow
