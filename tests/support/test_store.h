#pragma once

#include <functional>
#include <memory>

#include "store/store.h"
#include "support/check.h"
#include "support/queries.h"
#include "support/simulated_runtime.h"

namespace winnow {

// A store in a simulated world, with calls that return once they are done. Most are of table "t".
class TestStore {
 public:
  explicit TestStore(const StoreOptions& options = {},
                     std::size_t memory_bytes = std::size_t{1} << 30)
      : world_(1, memory_bytes), options_(options) {
    Must(Open());
  }

  SimulatedRuntime& world() { return world_; }
  MemoryFileSystem& files() { return world_.files(); }
  Store* operator->() { return store_.get(); }

  // As a crash of the process would.
  void Kill() { store_.reset(); }
  Result<void> Open();
  void LosePowerAndOpen();

  using Statement = std::function<Result<void>(Transaction&)>;
  Result<void> Run(Transaction& transaction, const Statement& statement);
  Result<void> Commit(Transaction& transaction);
  // In a transaction of its own.
  Result<void> Write(const Statement& statement);

  void Create(const Schema& schema, std::string_view table = "t");
  Result<void> Put(const std::vector<Row>& rows, std::string_view table = "t");
  void Delete(const std::vector<Value>& keys);
  void Flush();
  void Optimize();
  // Until no background work is left.
  void Settle();

  [[nodiscard]] TableView View(std::string_view table = "t") const {
    return Must(store_->Read(table));
  }
  [[nodiscard]] std::vector<Row> Rows(std::string_view table = "t") const {
    return Must(AllRows(View(table)));
  }
  [[nodiscard]] TableStatus Status() const { return Must(store_->Status("t")); }

 private:
  SimulatedRuntime world_;
  StoreOptions options_;
  std::unique_ptr<Store> store_;
};

// Statements.
TestStore::Statement Putting(std::vector<Row> rows, IfKeyExists if_exists = IfKeyExists::kReplace,
                             std::string_view table = "t");
TestStore::Statement Setting(Value key, std::size_t column, Value value);
TestStore::Statement Deleting(std::vector<Value> keys);

}  // namespace winnow
