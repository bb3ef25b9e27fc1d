#include "doors/http/exchange.h"

namespace winnow::http {
namespace {

constexpr std::size_t kKeptStatementsMax = 16;
constexpr std::size_t kKeptStatementBytesMax = 2048;

}  // namespace

void Exchange::Begin(const Request& request) {
  request_ = &request;
  began_ = clock_.Elapsed();
  reply_ = Reply(request);
}

void Exchange::End() {
  stream_.reset();
  call_.reset();
  session_.Reset();
}

Result<std::shared_ptr<const Statement>> Exchange::Parse(const std::string& text) {
  if (const auto found = parsed_.find(text); found != parsed_.end()) return found->second;
  WINNOW_ASSIGN(ParsedStatement parsed, ParseStatement(text, 0, &memory_));
  if (text.size() <= kKeptStatementBytesMax) {
    if (parsed_.size() == kKeptStatementsMax) parsed_.clear();
    parsed_.emplace(text, parsed.statement);
  }
  return std::move(parsed.statement);
}

Result<void> Exchange::Run(Sql sql, Then then, RowSink* sink) {
  WINNOW_ASSIGN(std::shared_ptr<const Statement> statement, Parse(sql.text));
  call_ = Call{std::move(statement), std::move(sql.parameters), std::move(then), sink};
  return {};
}

void Exchange::Run(std::shared_ptr<const Statement> statement, Then then, RowSink* sink) {
  call_ = Call{std::move(statement), {}, std::move(then), sink};
}

Result<Pause> Exchange::Proceed(Turn& turn) {
  if (!outcome_ && !stream_) {
    session_.Execute(call_->statement, std::move(call_->parameters),
                     [this](Result<Outcome> outcome) {
                       outcome_.emplace(std::move(outcome));
                       peer_.Resume();
                     });
    return Step::kWait;
  }
  WINNOW_TRY(outcome_ ? TakeOutcome() : PassRows(turn));
  if (!stream_) WINNOW_TRY(Conclude());
  if (has_work()) reply_.Flush(turn.output);
  if (has_work() && turn.over()) return Step::kYield;
  return std::nullopt;
}

Result<void> Exchange::TakeOutcome() {
  WINNOW_ASSIGN(Outcome outcome, *std::exchange(outcome_, std::nullopt));
  call_->effect.affected_rows = outcome.affected_rows;
  call_->effect.last_insert_id = outcome.last_insert_id;
  if (outcome.rows == nullptr) return {};
  stream_.emplace(std::move(outcome.rows));
  if (call_->sink != nullptr) call_->sink->BeginSet(stream_->columns());
  return {};
}

Result<void> Exchange::PassRows(Turn& turn) {
  ResultReader& stream = *stream_;
  RowSink* const sink = call_->sink;
  WINNOW_TRY(stream.Fill());
  for (; stream.has_row(); stream.NextRow()) {
    if (sink == nullptr) {
      std::vector<Value>& row = call_->effect.rows.emplace_back();
      for (const Batch* column : stream.batch().columns) row.push_back(column->Get(stream.row()));
      continue;
    }
    reply_.Flush(turn.output);
    if (turn.full()) return {};
    WINNOW_TRY(sink->Add(stream.batch(), stream.row()));
  }
  if (stream.has_more()) return {};
  if (sink != nullptr) sink->EndSet();
  if (!stream.has_next_set()) {
    stream_.reset();
    return {};
  }
  WINNOW_TRY(stream.NextSet());
  if (sink != nullptr) sink->BeginSet(stream.columns());
  return {};
}

Result<void> Exchange::Conclude() {
  Call call = *std::exchange(call_, std::nullopt);
  if (call.asks_for_warnings || session_.warning_count() == 0) {
    return call.then(std::move(call.effect));
  }
  const auto add = [then = std::move(call.then),
                    effect = call.effect](const Effect& shown) mutable {
    for (const std::vector<Value>& row : shown.rows) {
      if (!effect.warnings.empty()) effect.warnings += "; ";
      effect.warnings += row.back().bytes();
    }
    return then(std::move(effect));
  };
  WINNOW_TRY(Run(Sql("SHOW WARNINGS"), add));
  call_->asks_for_warnings = true;
  return {};
}

}  // namespace winnow::http
