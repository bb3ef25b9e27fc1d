#include "doors/http/exchange.h"

#include "base/guarded.h"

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

Result<std::optional<Step>> Exchange::Proceed(Turn& turn) {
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
  stream_ = Stream{std::move(outcome.rows)};
  if (call_->sink != nullptr) call_->sink->BeginSet(stream_->source->columns());
  return {};
}

Result<void> Exchange::PassRows(Turn& turn) {
  Stream& stream = *stream_;
  RowSink* const sink = call_->sink;
  if (stream.next_row == stream.batch.rows && stream.has_more) {
    stream.batch.rows = stream.next_row = 0;
    WINNOW_ASSIGN(stream.has_more, Guarded([&] { return stream.source->Next(stream.batch); }));
  }
  for (; stream.next_row < stream.batch.rows; ++stream.next_row) {
    if (sink == nullptr) {
      std::vector<Value>& row = call_->effect.rows.emplace_back();
      for (const Batch* column : stream.batch.columns) row.push_back(column->Get(stream.next_row));
      continue;
    }
    reply_.Flush(turn.output);
    if (turn.full()) return {};
    WINNOW_TRY(sink->Add(stream.batch, stream.next_row));
  }
  if (stream.has_more) return {};
  if (sink != nullptr) sink->EndSet();
  if (!stream.source->has_next_set()) {
    stream_.reset();
    return {};
  }
  WINNOW_TRY(Guarded([&] { return stream.source->NextSet(); }));
  stream.has_more = true;
  if (sink != nullptr) sink->BeginSet(stream.source->columns());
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
