// One request and its reply, with the statements that are run between them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/clock.h"
#include "doors/http/reply.h"
#include "doors/http/request_reader.h"
#include "doors/http/sql_text.h"
#include "net/door.h"
#include "sql/result_reader.h"
#include "sql/session.h"

namespace winnow::http {

// Takes a statement's results, one after another.
class RowSink {
 public:
  virtual ~RowSink() = default;
  // `columns` stay valid until EndSet().
  virtual void BeginSet(const std::vector<ResultColumn>& columns) = 0;
  virtual Result<void> Add(const RowBatch& rows, std::size_t row) = 0;
  virtual void EndSet() = 0;
};

// What a statement did.
struct Effect {
  std::uint64_t affected_rows = 0;
  std::uint64_t last_insert_id = 0;
  std::vector<std::vector<Value>> rows;  // Unless a sink took them.
  std::string warnings;
};

// A connection's, for each of its requests in turn.
class Exchange {
 public:
  using Then = std::function<Result<void>(Effect effect)>;

  // All three must outlive it.
  Exchange(Session& session, Peer& peer, const Clock& clock, MemoryBudget memory)
      : session_(session), peer_(peer), clock_(clock), memory_(std::move(memory)) {}

  // `request` must stay valid until End().
  void Begin(const Request& request);
  // Drops whatever is left to do, and all that the session remembers.
  void End();

  // For a handler.
  [[nodiscard]] const Request& request() const { return *request_; }
  [[nodiscard]] Reply& reply() { return reply_; }
  [[nodiscard]] const MemoryBudget& memory() const { return memory_; }
  [[nodiscard]] bool in_transaction() const { return session_.in_transaction(); }
  [[nodiscard]] Duration elapsed() const { return clock_.Elapsed() - began_; }
  // Names the next statement. `then` is called if that succeeds, and may name another.
  Result<void> Run(Sql sql, Then then, RowSink* sink = nullptr);
  void Run(std::shared_ptr<const Statement> statement, Then then, RowSink* sink);

  // For the door.
  [[nodiscard]] bool has_work() const { return call_.has_value(); }
  // Does a bounded part of it.
  Result<Pause> Proceed(Turn& turn);

 private:
  struct Call {
    std::shared_ptr<const Statement> statement;
    std::vector<Value> parameters;
    Then then;
    RowSink* sink = nullptr;
    bool asks_for_warnings = false;
    Effect effect = {};
  };

  Result<std::shared_ptr<const Statement>> Parse(const std::string& text);
  Result<void> TakeOutcome();
  Result<void> PassRows(Turn& turn);
  Result<void> Conclude();

  Session& session_;
  Peer& peer_;
  const Clock& clock_;
  const MemoryBudget memory_;
  // Values are parameters, so a client's requests mostly make the same few statements.
  std::unordered_map<std::string, std::shared_ptr<const Statement>> parsed_;

  const Request* request_ = nullptr;
  Duration began_{};
  Reply reply_;
  std::optional<Call> call_;
  std::optional<Result<Outcome>> outcome_;
  std::optional<ResultReader> stream_;
};

// What a path does. The reply is sent when it has no statement left to run.
class Handler {
 public:
  explicit Handler(Exchange& exchange) : exchange_(exchange) {}
  virtual ~Handler() = default;

  virtual Result<void> Start() = 0;
  // Writes the reply, when that or any later step has failed.
  virtual void Refuse(const Error& error) { exchange_.reply().Refuse(error); }

 protected:
  Exchange& exchange_;
};

}  // namespace winnow::http
