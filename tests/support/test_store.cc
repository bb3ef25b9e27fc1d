#include "support/test_store.h"

namespace winnow {

Result<void> TestStore::Open() {
  Kill();
  WINNOW_ASSIGN(store_, Store::Open(world_.get(), "db", options_));
  return {};
}

void TestStore::LosePowerAndOpen() {
  Kill();
  files().LosePower(nullptr);
  Must(Open());
}

Result<void> TestStore::Run(Transaction& transaction, const Statement& statement) {
  return world_.Await(
      [&](Done done) { transaction.Run([&] { return statement(transaction); }, std::move(done)); });
}

Result<void> TestStore::Commit(Transaction& transaction) {
  return world_.Await([&](Done done) { transaction.Commit(std::move(done)); });
}

Result<void> TestStore::Write(const Statement& statement) {
  const std::shared_ptr<Transaction> transaction = store_->Begin();
  WINNOW_TRY(Run(*transaction, statement));
  return Commit(*transaction);
}

void TestStore::Create(const Schema& schema, std::string_view table) {
  Must(Write([&](Transaction& transaction) -> Result<void> {
    WINNOW_TRY(transaction.CreateTable(table, schema));
    return {};
  }));
}

Result<void> TestStore::Put(const std::vector<Row>& rows, std::string_view table) {
  return Write(Putting(rows, IfKeyExists::kReplace, table));
}

void TestStore::Delete(const std::vector<Value>& keys) { Must(Write(Deleting(keys))); }

void TestStore::Flush() {
  Must(world_.Await([&](Done done) { store_->Flush("t", std::move(done)); }));
}

void TestStore::Optimize() {
  Must(world_.Await([&](Done done) { store_->Optimize("t", 1, std::move(done)); }));
}

void TestStore::Settle() {
  world_.RunUntil([&] { return Status().jobs == 0; });
}

TestStore::Statement Putting(std::vector<Row> rows, IfKeyExists if_exists, std::string_view table) {
  return [rows = std::move(rows), if_exists, table](Transaction& transaction) -> Result<void> {
    WINNOW_ASSIGN(const Table opened, transaction.OpenForWriting(table));
    for (const Row& row : rows) WINNOW_TRY(transaction.Insert(opened, row, if_exists));
    return {};
  };
}

TestStore::Statement Setting(Value key, std::size_t column, Value value) {
  return [key = std::move(key), column,
          value = std::move(value)](Transaction& transaction) -> Result<void> {
    WINNOW_ASSIGN(const Table opened, transaction.OpenForWriting("t"));
    WINNOW_TRY(transaction.Update(opened, key, {{column, value}}));
    return {};
  };
}

TestStore::Statement Deleting(std::vector<Value> keys) {
  return [keys = std::move(keys)](Transaction& transaction) -> Result<void> {
    WINNOW_ASSIGN(const Table opened, transaction.OpenForWriting("t"));
    for (const Value& key : keys) WINNOW_TRY(transaction.Delete(opened, key));
    return {};
  };
}

}  // namespace winnow
