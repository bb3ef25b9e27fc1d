#include "base/ascii.h"
#include "base/text.h"
#include "doors/http/handlers.h"
#include "doors/http/hit_writer.h"
#include "expr/format.h"
#include "sql/lexer.h"
#include "sql/words.h"

namespace winnow::http {
namespace {

std::string_view TypeNameOf(const ResultColumn& column) {
  if (column.type == Type::kBool || (column.type == Type::kInt && column.is_uint32)) return "long";
  if (column.type == Type::kInt) return "long long";
  if (column.type == Type::kFloat) return "float";
  return column.type == Type::kDouble ? "double" : "string";
}

HitLayout LayoutByNames(const std::vector<ResultColumn>& columns) {
  HitLayout layout;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    const bool is_number = columns[i].type == Type::kInt || columns[i].type == Type::kDouble;
    if (name == "weight()" && is_number) layout.score = i;
    if (name == "knn_dist()" || name == "@knn_dist") layout.distance = i;
    if (name == "hybrid_score()") layout.hybrid_score = i;
    if (name == "id") layout.id = i;
    if (name != "id" && name != "@knn_dist") layout.source.push_back({name, i});
  }
  return layout;
}

// In raw mode the reply has an object for each result, whose values are as a MySQL client's.
class SqlHandler final : public Handler, private RowSink {
 public:
  using Handler::Handler;

  Result<void> Start() override {
    const bool is_raw = ReadRequest();
    const sql::Token first = sql::NextToken(script_, 0);
    if (first.kind == sql::Token::Kind::kEnd) {
      return Fail(ErrorCode::kInvalidInput, "there is no statement");
    }
    if (is_raw) {
      exchange_.reply().json().Array();
      return RunNext();
    }
    WINNOW_ASSIGN(ParsedStatement parsed, ParseStatement(script_, 0, &exchange_.memory()));
    if (SameWord(first.text, "select") && parsed.end == script_.size()) {
      hits_.Run(std::move(parsed.statement), LayoutByNames);
    } else {
      exchange_.reply().Refuse(501, "/sql takes one SELECT; /sql?mode=raw takes any statements");
    }
    return {};
  }

  void Refuse(const Error& error) override {
    std::string message = error.message;
    if (finished_ != 0) {
      message = fmt::format("statement {}: {}; {} before it ran", finished_ + 1, message,
                            Counted(finished_, "statement"));
    }
    if (exchange_.in_transaction()) message += ", and the open transaction was rolled back";
    exchange_.reply().Refuse(StatusOf(error), message);
  }

 private:
  // The SQL is the body, or a form's field there or in the URL. Returns whether the mode is raw.
  bool ReadRequest() {
    const Request& request = exchange_.request();
    const std::string_view body = request.body;
    const bool is_form = body.starts_with("query=") || body.starts_with("mode=") ||
                         body.starts_with("raw_response=");
    const auto field = [&](std::string_view name) {
      const std::optional<std::string> value = is_form ? FormValue(body, name) : std::nullopt;
      return value ? *value : FormValue(request.query, name).value_or("");
    };
    if (is_form || body.empty()) decoded_ = field("query");
    script_ = is_form || body.empty() ? decoded_ : body;
    return field("mode") == "raw" || IsOneOf(field("raw_response"), {"true", "1"});
  }

  Result<void> RunNext() {
    WINNOW_ASSIGN(ParsedStatement parsed, ParseStatement(script_, at_, &exchange_.memory()));
    at_ = parsed.end;
    exchange_.Run(
        std::move(parsed.statement), [this](const Effect& effect) { return Report(effect); }, this);
    return {};
  }

  Result<void> Report(const Effect& effect) {
    if (columns_ == nullptr) {
      exchange_.reply().json().Object();
      rows_ = effect.affected_rows;
    }
    EndResult(effect.warnings);
    ++finished_;
    if (at_ < script_.size()) return RunNext();
    if (exchange_.in_transaction()) {
      exchange_.reply().Refuse(400,
                               "a transaction must end in the request that begins it; this one "
                               "had no COMMIT, and was rolled back");
    }
    return {};
  }

  void EndResult(std::string_view warnings) {
    JsonWriter& json = exchange_.reply().json().Key("total").Count(std::exchange(rows_, 0));
    json.Key("error").String("").Key("warning").String(warnings).Close();
    columns_ = nullptr;
  }

  void BeginSet(const std::vector<ResultColumn>& columns) override {
    if (columns_ != nullptr) EndResult("");
    columns_ = &columns;
    JsonWriter& json = exchange_.reply().json().Object().Key("columns").Array();
    for (const ResultColumn& column : columns) {
      json.Object()
          .Key(column.name)
          .Object()
          .Key("type")
          .String(TypeNameOf(column))
          .Close()
          .Close();
    }
    json.Close().Key("data").Array();
  }

  Result<void> Add(const RowBatch& rows, std::size_t row) override {
    ++rows_;
    JsonWriter& json = exchange_.reply().json().Object();
    for (std::size_t i = 0; i < columns_->size(); ++i) {
      const Batch& batch = *rows.columns[i];
      json.Key((*columns_)[i].name);
      const bool is_null = batch.type == Type::kNull || batch.nulls[row] != 0;
      if (!is_null && batch.type == Type::kBool) {
        json.Integer(batch.integers[row]);
      } else if (!is_null && batch.type > Type::kString) {
        json.String(ToText(batch.Get(row)));
      } else {
        json.Cell(batch, row);
      }
    }
    json.Close();
    return {};
  }

  void EndSet() override { exchange_.reply().json().Close(); }

  std::string decoded_;
  std::string_view script_;
  std::size_t at_ = 0;
  std::size_t finished_ = 0;                            // Statements.
  const std::vector<ResultColumn>* columns_ = nullptr;  // Null between results.
  std::uint64_t rows_ = 0;
  HitWriter hits_{exchange_};
};

}  // namespace

std::unique_ptr<Handler> NewSqlHandler(Exchange& exchange) {
  return std::make_unique<SqlHandler>(exchange);
}

}  // namespace winnow::http
