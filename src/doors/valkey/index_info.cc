// FT.INFO. Clients of Redis read a field's description by position, and so get it in that layout.
#include <algorithm>

#include "doors/valkey/index_access.h"
#include "doors/valkey/index_notes.h"
#include "expr/format.h"
#include "text/field_index.h"

namespace winnow::valkey {
namespace {

using keyspace::Field;
using keyspace::FieldType;
using keyspace::Index;

constexpr std::array<std::string_view, 4> kFieldTypeNames = {"TAG", "NUMERIC", "TEXT", "VECTOR"};

std::string TextOfNumber(double number) {
  std::string text;
  AppendShortest(number, text);
  return text;
}

void AddGraphSettings(const Field& field, ReplyList& pairs, bool is_redis) {
  if (!field.vector.has_graph) return;
  pairs.Named(is_redis ? "M" : "m").Integer(field.vector.m);
  pairs.Named("ef_construction").Integer(field.vector.ef_construction);
  // Unless it is given, each search chooses its own.
  if (const auto ef = ToInteger(NoteOf(field.notes, "ef_runtime")))
    pairs.Named("ef_runtime").Integer(*ef);
}

void DescribeForRedis(const Field& field, ReplyList& pairs, Reply& out) {
  std::vector<std::string_view> flags;
  if (field.type == FieldType::kTag) pairs.Named("SEPARATOR").Simple({&field.separator, 1});
  if (field.is_case_sensitive) flags.emplace_back("CASESENSITIVE");
  if (field.type == FieldType::kText) {
    pairs.Named("WEIGHT").Real(field.weight);
    if (field.analyzer.stemmer.empty()) flags.emplace_back("NOSTEM");
  }
  if (field.type == FieldType::kVector) {
    pairs.Named("algorithm").Simple(field.vector.has_graph ? "HNSW" : "FLAT");
    pairs.Named("data_type").Simple(NoteOf(field.notes, "data_type"));
    pairs.Named("dim").Integer(field.vector.dimension);
    pairs.Named("distance_metric").Simple(NoteOf(field.notes, "distance_metric"));
    AddGraphSettings(field, pairs, true);
  }
  std::ranges::copy_if(kFieldFlags, std::back_inserter(flags),
                       [&](auto flag) { return field.notes.contains(flag); });
  if (out.dialect().wants_maps()) {
    pairs.Named("flags").Bulks(flags);
    return pairs.SendAsPairs(out);
  }
  out.Array(2 * pairs.count() + flags.size());
  out.Append(pairs.text());
  for (const std::string_view flag : flags) out.Simple(flag);
}

void DescribeForValkey(const Field& field, std::uint64_t size, ReplyList& pairs, Reply& out) {
  const auto flag = [](bool is_set) { return is_set ? "1" : "0"; };
  if (field.type == FieldType::kTag) {
    pairs.Named("SEPARATOR").Simple({&field.separator, 1});
    pairs.Named("CASESENSITIVE").Simple(flag(field.is_case_sensitive));
  }
  if (field.type <= FieldType::kNumeric) pairs.Named("size").Bulk(std::to_string(size));
  if (field.type == FieldType::kText) {
    pairs.Named("WITH_SUFFIX_TRIE").Simple(flag(field.notes.contains("WITHSUFFIXTRIE")));
    pairs.Named("NO_STEM").Simple(flag(field.analyzer.stemmer.empty()));
    pairs.Named("WEIGHT").Simple(TextOfNumber(field.weight));
    if (field.notes.contains("stop_words"))
      pairs.Named("stop_words").Bulks(field.analyzer.stop_words);
  }
  if (field.type == FieldType::kVector) {
    ReplyList algorithm(out.dialect());
    algorithm.Named("name").Simple(field.vector.has_graph ? "HNSW" : "FLAT");
    AddGraphSettings(field, algorithm, false);
    ReplyList index(out.dialect());
    index.Named("dimensions").Integer(field.vector.dimension);
    index.Named("distance_metric").Simple(NoteOf(field.notes, "distance_metric"));
    index.Named("size").Bulk(std::to_string(size));
    index.Named("data_type").Simple(NoteOf(field.notes, "data_type"));
    algorithm.SendAsPairs(index.Named("algorithm"));
    index.SendAsPairs(pairs.Named("index"));
  }
  pairs.SendAsPairs(out);
}

class IndexReport {
 public:
  IndexReport(Call& call, const Index& index, TableView rows)
      : call_(call),
        dialect_(call.state.dialect),
        index_(index),
        rows_(std::move(rows)),
        pairs_(dialect_) {}

  Result<void> Send() {
    pairs_.Named("index_name").Simple(index_.name);
    AddDefinition();
    WINNOW_TRY(AddFields());
    AddProgress();
    AddCosts();
    pairs_.SendAsPairs(call_.reply);
    return {};
  }

 private:
  void AddDefinition() {
    ReplyList definition(dialect_);
    definition.Named("key_type").Simple(index_.kind == KeyKind::kHash ? "HASH" : "JSON");
    definition.Named("prefixes").Bulks(index_.prefixes);
    definition.Named("default_score").Real(index_.score);
    definition.SendAsPairs(pairs_.Named("index_definition"));
    pairs_.Named("sql_table").Simple(index_.table->name);
    pairs_.Named("language").Simple(NoteOf(index_.notes, "language"));
    const std::string_view stop_words = NoteOf(index_.notes, "stop_words");
    if (dialect_.is_redis()) {
      if (stop_words != kDefaultStopWords)
        pairs_.Named("stopwords_list").Bulks(SplitNote(stop_words));
    } else if (std::ranges::count(index_.fields, FieldType::kText, &Field::type) != 0) {
      pairs_.Named("punctuation").Simple(NoteOf(index_.notes, "punctuation"));
      pairs_.Named("stop_words").Bulks(SplitNote(stop_words));
      pairs_.Named("with_offsets").Simple("1");
      pairs_.Named("min_stem_size")
          .Integer(ToInteger(NoteOf(index_.notes, "min_stem_size")).value_or(0));
    }
  }

  Result<void> AddFields() {
    std::uint64_t records = 0;
    std::uint64_t words = 0;
    ReadStream reads(rows_.reading());
    ReplyList fields(dialect_);
    for (const Field& field : index_.fields) {
      const Column& column = rows_.schema().columns[field.column];
      std::uint64_t size = 0;
      for (const PartView& part : rows_.parts) {
        WINNOW_ASSIGN(const std::uint64_t values, part.CountValues(column, reads));
        size += values;
        if (!column.analyzer) continue;
        WINNOW_ASSIGN(const auto postings, part.part().FindWords(column.id, part.rows()));
        words += postings != nullptr ? postings->words() : 0;
      }
      records += size;
      ReplyList pairs(dialect_);
      pairs.Named("identifier").Simple(field.identifier);
      pairs.Named("attribute").Simple(field.alias);
      pairs.Named("type").Simple(kFieldTypeNames[static_cast<std::size_t>(field.type)]);
      dialect_.is_redis() ? DescribeForRedis(field, pairs, fields.Next())
                          : DescribeForValkey(field, size, pairs, fields.Next());
    }
    fields.SendAsArray(pairs_.Named("attributes"));
    WINNOW_ASSIGN(const std::uint64_t documents, CountRows(rows_, {}, call_.for_queries()));
    pairs_.Named("num_docs").Count(documents);
    pairs_.Named("num_records").Count(records);
    pairs_.Named("total_term_occurrences").Count(words);
    return {};
  }

  // Valkey sends some counts as strings.
  void AddCount(std::string_view name, std::uint64_t count) {
    dialect_.is_redis() ? pairs_.Named(name).Count(count)
                        : pairs_.Named(name).Bulk(std::to_string(count));
  }

  void AddProgress() {
    keyspace::IndexCounters& counters = *index_.counters;
    const double filled =
        index_.is_filling ? static_cast<double>(counters.backfill_cursor) / keyspace::kSlots : 1;
    AddCount("hash_indexing_failures", counters.failures);
    {
      const std::scoped_lock lock(counters.mutex);
      pairs_.Named("last_indexing_error").Bulk(counters.last_failure.cause);
      pairs_.Named("last_indexing_error_key").Bulk(Shown(counters.last_failure.key));
    }
    AddCount("backfill_in_progress", index_.is_filling ? 1 : 0);
    pairs_.Named("backfill_complete_percent").Bulk(fmt::format("{:.6f}", filled));
    AddCount("indexing", index_.is_filling ? 1 : 0);
    pairs_.Named("percent_indexed").Real(filled);
    const std::uint64_t queued = counters.queued;
    AddCount("mutation_queue_size", queued);
    const Duration delay = queued == 0 ? Duration() : counters.queue_delay.load();
    pairs_.Named("recent_mutations_queue_delay")
        .Bulk(fmt::format("{} sec", delay / std::chrono::seconds(1)));
    pairs_.Named("state").Simple(index_.is_filling ? "backfill_in_progress" : "ready");
  }

  void AddCosts() {
    const SharedTable live =
        call_.shared.keyspace.access().Newest().catalog->Find(index_.table->id);
    const Result<TableStatus> status = call_.shared.store().Status(index_.table->name);
    if (live == nullptr || !status) return;  // This very transaction has made it.
    const std::uint64_t jobs = index_.counters->jobs;
    const auto per_write = [&](Duration cpu) {
      const double microseconds = std::chrono::duration<double, std::micro>(cpu).count();
      return fmt::format("{:.2f}", jobs == 0 ? 0 : microseconds / static_cast<double>(jobs));
    };
    pairs_.Named("indexed_writes").Count(jobs);
    pairs_.Named("cpu_per_write_us").Bulk(per_write(live->activity->cpu.total()));
    ReplyList by_field(dialect_);
    for (const Field& field : index_.fields) {
      const std::vector<Column>& columns = rows_.schema().columns;
      Duration cpu = live->activity->cpu.of(columns[field.column].id);
      if (field.type == FieldType::kTag)
        cpu += live->activity->cpu.of(columns[field.signature_column].id);
      by_field.Named(field.alias).Bulk(per_write(cpu));
    }
    by_field.SendAsPairs(pairs_.Named("cpu_per_write_us_by_field"));
    pairs_.Named("graph_backlog").Count(status->unlinked_rows);
    pairs_.Named("write_backlog").Bulk(fmt::format("{:.3f}", status->backlog));
    pairs_.Named("background_jobs").Count(status->jobs);
    pairs_.Named("segments").Count(status->segments);
    pairs_.Named("disk_bytes").Count(status->disk_bytes);
  }

  Call& call_;
  const Dialect& dialect_;
  const Index& index_;
  const TableView rows_;
  ReplyList pairs_;
};

}  // namespace

Result<void> IndexInfo(Call& call) {
  for (const std::string_view option : call.args.subspan(2)) {
    // On one server, these all mean the same.
    if (!IsOneOf(option, {"local", "primary", "cluster", "allshards", "someshards", "consistent",
                          "inconsistent"})) {
      return Refuse("Unexpected argument `{}`", Shown(option));
    }
  }
  WINNOW_ASSIGN(const keyspace::SharedIndex index, IndexOf(call));
  WINNOW_ASSIGN(TableView rows, call.keys.ViewIndex(*index));
  return IndexReport(call, *index, std::move(rows)).Send();
}

}  // namespace winnow::valkey
