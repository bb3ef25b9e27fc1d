// A store in memory, and sessions on it that give their answers as text.
#pragma once

#include <future>
#include <map>
#include <string>
#include <vector>

#include "sql/session.h"
#include "store/store.h"
#include "support/test_runtime.h"

namespace winnow {

using Lines = std::vector<std::string>;

struct Reply {
  std::vector<ResultColumn> columns;
  Lines rows;  // With " | " between the values. Each later result follows a "facet:" line.
  std::uint64_t affected_rows = 0;
  std::uint64_t last_insert_id = 0;
};

// Starts one statement.
std::future<Result<Outcome>> StartSql(Session& session, std::string_view sql,
                                      std::vector<Value> parameters = {});
Result<Reply> ReadReply(Result<Outcome> outcome);
// Runs statements until one fails, and gives the reply of the last.
Result<Reply> RunSql(Session& session, std::string_view sql,
                     const std::vector<Value>& parameters = {});

class TestServer {
 public:
  explicit TestServer(StoreOptions options = {}, std::size_t memory_bytes = std::size_t{1} << 30);

  Store& store() { return *store_; }
  SqlEngine& engine() { return *engine_; }
  // Connects on first use.
  Session& session(const std::string& name = "a");
  [[nodiscard]] bool HasTransaction() const;

  Result<Reply> Run(std::string_view sql, const std::vector<Value>& parameters = {}) {
    return RunSql(session(), sql, parameters);
  }
  // An error ends the test.
  Lines Rows(std::string_view sql, const std::vector<Value>& parameters = {});

  [[nodiscard]] MemoryBudget memory() { return runtime_.get().memory; }
  void FlushAll();
  void OptimizeAll();
  // These end every session.
  void Restart();
  void LosePower();

 private:
  void Open();
  void Drop();

  StoreOptions options_;
  TestRuntime runtime_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<SqlEngine> engine_;
  std::map<std::string, std::unique_ptr<Session>> sessions_;
};

}  // namespace winnow
