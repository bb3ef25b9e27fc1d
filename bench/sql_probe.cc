#include <fmt/format.h>

#include <future>
#include <iostream>

#include "base/stopwatch.h"
#include "cli/output.h"
#include "cli/query_batch.h"
#include "expr/format.h"
#include "probe.h"
#include "sql/session.h"
#include "store/store.h"

namespace winnow {
namespace {

using Statements = std::vector<std::shared_ptr<const Statement>>;

struct Cells {
  std::size_t columns = 0;
  std::vector<Value> values;  // Row after row.
};

Result<Statements> ReadStatements(std::size_t count) {
  Statements statements;
  for (std::string line; statements.size() < count && std::getline(std::cin >> std::ws, line);) {
    WINNOW_ASSIGN(const ParsedStatement parsed, ParseStatement(line));
    statements.push_back(parsed.statement);
  }
  return statements;
}

Result<void> Execute(Session& session, const std::shared_ptr<const Statement>& statement,
                     std::span<const float> vector, Cells& cells) {
  std::vector<Value> parameters;
  if (CountParameters(*statement) != 0) parameters.push_back(Value::Vector(vector));
  const auto promise = std::make_shared<std::promise<Result<Outcome>>>();
  session.Execute(statement, std::move(parameters),
                  [promise](Result<Outcome> done) { promise->set_value(std::move(done)); });
  WINNOW_ASSIGN(const Outcome outcome, promise->get_future().get());
  if (outcome.rows == nullptr) return Fail(ErrorCode::kInvalidInput, "the statement has no rows");

  cells.columns = outcome.rows->columns().size();
  cells.values.clear();
  RowBatch batch;
  for (bool more = true; more;) {
    WINNOW_ASSIGN(more, outcome.rows->Next(batch));
    for (std::size_t row = 0; row < batch.rows; ++row) {
      for (const Batch* column : batch.columns) cells.values.push_back(column->Get(row));
    }
  }
  return {};
}

// A list of rows, each a list of strings.
std::string ToJson(const Cells& cells) {
  std::vector<std::string> rows;
  std::vector<std::string> row;
  for (const Value& value : cells.values) {
    row.push_back(fmt::format("{:?}", ToText(value)));
    if (row.size() < cells.columns) continue;
    rows.push_back(fmt::format("[{}]", fmt::join(row, ",")));
    row.clear();
  }
  return fmt::format("[{}]", fmt::join(rows, ","));
}

Result<void> Serve(Session& session, const Statements& statements,
                   const std::optional<Queries>& queries, std::size_t passes) {
  std::vector<Cells> answers(statements.size());
  const Stopwatch watch;
  for (std::size_t pass = 0; pass < passes; ++pass) {
    for (std::size_t q = 0; q < statements.size(); ++q) {
      const std::span<const float> vector = queries ? (*queries)[q] : std::span<const float>();
      WINNOW_TRY(Execute(session, statements[q], vector, answers[q]));
    }
  }
  const double seconds = watch.seconds();
  std::vector<std::string> texts(answers.size());
  std::transform(answers.begin(), answers.end(), texts.begin(), ToJson);
  return PrintLine(R"({{"seconds": {}, "answers": [{}]}})", seconds, fmt::join(texts, ","));
}

}  // namespace

Result<void> ProbeSql(const std::string& folder, const std::optional<transfer::VectorFile>& file) {
  SystemRuntime runtime;
  WINNOW_ASSIGN(const auto store, Store::Open(runtime.get(), folder, {.read_only = true}));
  SqlEngine engine(*store, {});
  const std::unique_ptr<Session> session = engine.NewSession({"probe"});
  std::optional<Queries> queries;
  if (file) {
    WINNOW_ASSIGN(const auto source, file->Open());
    WINNOW_ASSIGN(queries, Queries::Read(*source));
  }

  for (std::size_t count = 0, passes = 0; std::cin >> count >> passes;) {
    if (queries && count > queries->count()) {
      return Fail(ErrorCode::kInvalidInput, "only {} queries", queries->count());
    }
    WINNOW_ASSIGN(const Statements statements, ReadStatements(count));
    WINNOW_TRY(Serve(*session, statements, queries, passes));
  }
  return {};
}

}  // namespace winnow
