#include "doors/http/hit_writer.h"

#include <algorithm>
#include <cmath>

#include "expr/format.h"
#include "expr/parse.h"

namespace winnow::http {
namespace {

// Clients insist on an integer, so a real goes in thousandths, as Manticore's own rankers count.
std::int64_t ScoreOf(const Batch& batch, std::size_t row) {
  if (HoldingOf(batch.type) == Holding::kInteger) return batch.integers[row];
  return std::llround(std::min(batch.reals[row] * 1000, 0x1p62));
}

void WriteSnippets(std::string_view text, JsonWriter& json) {
  json.Array();
  while (!text.empty()) {
    const std::string_view snippet = text.substr(0, text.find(kSnippetSeparator));
    if (!snippet.empty()) json.String(snippet);
    text.remove_prefix(std::min(snippet.size() + kSnippetSeparator.size(), text.size()));
  }
  json.Close();
}

}  // namespace

HitWriter::HitWriter(Exchange& exchange)
    : exchange_(exchange), held_(exchange.memory(), MemoryUse::kQueries) {
  aggregations_.Object();
}

Result<void> HitWriter::Run(Sql select, Arrange arrange, std::vector<BucketLayout> buckets,
                            std::string warning) {
  arrange_ = std::move(arrange);
  buckets_ = std::move(buckets);
  warning_ = std::move(warning);
  return exchange_.Run(
      std::move(select), [this](const Effect& effect) { return AskForTotal(effect); }, this);
}

void HitWriter::Run(std::shared_ptr<const Statement> select, Arrange arrange) {
  arrange_ = std::move(arrange);
  exchange_.Run(
      std::move(select), [this](const Effect& effect) { return AskForTotal(effect); }, this);
}

void HitWriter::BeginSet(const std::vector<ResultColumn>& columns) {
  columns_ = &columns;
  if (sets_ == 0) {
    layout_ = arrange_(columns);
    exchange_.reply().json().Object().Key("hits").Object().Key("hits").Array();
    return;
  }
  if (buckets_.size() < sets_) buckets_.push_back({columns[0].name});
  const BucketLayout& buckets = buckets_[sets_ - 1];
  aggregations_.Key(buckets.name).Object().Key("buckets");
  buckets.is_keyed ? aggregations_.Object() : aggregations_.Array();
}

Result<void> HitWriter::Add(const RowBatch& rows, std::size_t row) {
  if (sets_ == 0) {
    AddHit(rows, row);
    return {};
  }
  const Batch& key = *rows.columns.front();
  if (buckets_[sets_ - 1].is_keyed) {
    aggregations_.Key(key.nulls[row] != 0 ? "null" : ToText(key.Get(row)));
  }
  aggregations_.Object().Key("key").Cell(key, row);
  aggregations_.Key("doc_count").Cell(*rows.columns.back(), row).Close();
  return held_.Resize(3 * aggregations_.text().size(), "the aggregations' reply");
}

void HitWriter::EndSet() {
  sets_++ == 0 ? exchange_.reply().json().Close() : aggregations_.Close().Close();
}

void HitWriter::AddHit(const RowBatch& rows, std::size_t row) {
  ++hits_;
  JsonWriter& json = exchange_.reply().json().Object();
  const auto add = [&](std::string_view key, std::optional<std::size_t> column) {
    if (!column) return;
    const Batch& batch = *rows.columns[*column];
    const bool is_json = (*columns_)[*column].is_json && batch.nulls[row] == 0;
    is_json ? json.Key(key).Raw(batch.bytes[row]) : json.Key(key).Cell(batch, row);
  };
  add("_id", layout_.id);
  json.Key("_score").Integer(layout_.score ? ScoreOf(*rows.columns[*layout_.score], row) : 1);
  add("_knn_dist", layout_.distance);
  add("_hybrid_score", layout_.hybrid_score);
  json.Key("_source").Object();
  for (const auto& [name, column] : layout_.source) add(name, column);
  json.Close();
  if (!layout_.highlights.empty()) {
    json.Key("highlight").Object();
    for (const auto& [name, column] : layout_.highlights) {
      const Batch& text = *rows.columns[column];
      WriteSnippets(text.nulls[row] != 0 ? "" : text.bytes[row], json.Key(name));
    }
    json.Close();
  }
  json.Close();
}

Result<void> HitWriter::AskForTotal(const Effect& selected) {
  if (!warning_.empty() && !selected.warnings.empty()) warning_ += "; ";
  warning_ += selected.warnings;
  return exchange_.Run(Sql("SHOW META LIKE 'total%'"), [this](const Effect& meta) {
    Finish(meta);
    return Result<void>();
  });
}

void HitWriter::Finish(const Effect& meta) {
  const auto shown = [&](std::string_view name) {
    const auto has_name = [&](const std::vector<Value>& row) { return row[0].bytes() == name; };
    return (*std::ranges::find_if(meta.rows, has_name))[1].bytes();
  };
  // A SELECT from no table leaves no count.
  const auto total = static_cast<std::uint64_t>(ParseInteger(shown("total_found")).value_or(0));
  JsonWriter& json = exchange_.reply().json();
  json.Key("total").Count(std::max(total, hits_));
  json.Key("total_relation").String(shown("total_relation")).Close();
  if (aggregations_.Close().text() != "{}") json.Key("aggregations").Raw(aggregations_.text());
  if (!warning_.empty()) json.Key("warning").Object().Key("reason").String(warning_).Close();
  json.Key("took").Integer(exchange_.elapsed() / std::chrono::milliseconds(1));
  json.Key("timed_out").Bool(false);
}

}  // namespace winnow::http
