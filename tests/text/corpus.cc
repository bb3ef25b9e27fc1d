#include "text/corpus.h"

#include <fmt/ranges.h>

#include <numeric>

#include "support/check.h"
#include "text/index_file.h"
#include "text/index_writer.h"
#include "text/memory_index.h"

namespace winnow::text_test {

TextQuery Word(std::string text, Numbers fields) {
  TextQuery query;
  query.kind = Kind::kWords;
  query.text = std::move(text);
  query.fields = std::move(fields);
  return query;
}

TextQuery Wild(std::string text) {
  TextQuery query = Word(std::move(text));
  query.has_wildcards = true;
  return query;
}

TextQuery Fuzzy(std::string text, std::uint8_t edits) {
  TextQuery query = Word(std::move(text));
  query.edits = edits;
  return query;
}

TextQuery Of(Kind kind, std::vector<TextQuery> parts, std::uint32_t number) {
  TextQuery query;
  query.kind = kind;
  query.parts = std::move(parts);
  query.number = number;
  return query;
}

Texts SplitAtSpaces(std::string_view text) {
  Texts words;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(' ', begin), text.size());
    words.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return words;
}

TextQuery OfWords(Kind kind, std::string_view words, std::uint32_t number) {
  std::vector<TextQuery> parts;
  for (const std::string& word : SplitAtSpaces(words)) {
    parts.push_back(word == "*" ? Of(Kind::kAnyWord, {}) : Word(word));
  }
  return Of(kind, std::move(parts), number);
}

std::string Describe(const TextQuery& query) {
  if (query.kind == Kind::kWords) {
    return fmt::format("{}{}{}~{}@{}[{}]", query.starts_field ? "^" : "", query.text,
                       query.ends_field ? "$" : "", query.edits, query.fields, query.position_max);
  }
  const Texts names = SplitAtSpaces("- and or not maybe quorum phrase * around before near far");
  std::string text = fmt::format("({}/{}", names[static_cast<int>(query.kind)], query.number);
  for (const TextQuery& part : query.parts) text += " " + Describe(part);
  return text + ")";
}

Numbers Upto(std::size_t end) {
  Numbers numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::shared_ptr<const FieldIndex> InMemory(const Texts& texts, const AnalyzerOptions& options) {
  const auto index = Must(MemoryIndex::Create(options, MemoryBudget(1 << 30)));
  Must(index->Add(std::vector<std::string_view>(texts.begin(), texts.end())));
  return index->View(index->rows());
}

Result<IndexFile> OpenIndex(FileSystem& files, const std::string& path, std::uint32_t rows) {
  WINNOW_ASSIGN(auto file, OpenShared(files, path, kIndexFileFormat, kIndexFileSections));
  return IndexFile::Open(std::move(file), NewCache(files), rows);
}

void WriteField(FileSystem& files, const std::string& path, std::uint32_t rows,
                const std::vector<std::shared_ptr<const FieldIndex>>& indexes,
                const std::vector<Numbers>& new_rows) {
  FieldSources field{7, {}};
  ReadStream reads;
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    field.sources.push_back({indexes[i].get(), new_rows[i], &reads});
  }
  CheckedWriter file = Must(CheckedWriter::Create(files, path, kIndexFileFormat));
  ThreadPool pool(1);
  Must(WriteIndexFile(file, rows, {&field, 1}, pool));
  Must(file.Finish());
}

Corpus::Corpus(const std::vector<Texts>& texts, std::vector<AnalyzerOptions> options,
               const std::vector<Storage>& parts)
    : weights(texts.size(), 1), options_(std::move(options)) {
  options_.resize(texts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::size_t begin = texts[0].size() * i / parts.size();
    const std::size_t end = texts[0].size() * (i + 1) / parts.size();
    parts_.push_back({static_cast<std::uint32_t>(end - begin), {}});
    for (std::size_t field = 0; field < texts.size(); ++field) {
      const Texts some(texts[field].begin() + begin, texts[field].begin() + end);
      const bool is_empty = std::ranges::all_of(some, &std::string::empty);
      parts_[i].fields.push_back(is_empty ? nullptr : Store(some, options_[field], parts[i]));
    }
  }
}

std::shared_ptr<const FieldIndex> Corpus::Store(const Texts& texts, const AnalyzerOptions& options,
                                                Storage storage) {
  const auto rows = static_cast<std::uint32_t>(texts.size());
  if (storage == Storage::kMemory) return InMemory(texts, options);
  if (storage == Storage::kGrownMemory) {
    const auto index = Must(MemoryIndex::Create(options, MemoryBudget(1 << 30)));
    const std::vector<std::string_view> views(texts.begin(), texts.end());
    Must(index->Add(views));
    Must(index->Add(views));
    return index->View(rows);
  }
  const std::string path = std::to_string(next_file_++);
  if (storage == Storage::kFile) {
    WriteField(files_, path, rows, {InMemory(texts, options)}, {Upto(rows)});
  } else {
    Random random(rows);
    std::vector<Numbers> new_rows(2);
    for (std::uint32_t row = 0; row < rows; ++row) {
      new_rows[random.Below(2)].push_back(row);
      if (random.Below(5) == 0) new_rows[random.Below(2)].push_back(~0U);
    }
    random.Shuffle(std::span(new_rows[1]));
    std::vector<Texts> sources(2);
    for (const std::size_t i : {0, 1}) {
      for (const std::uint32_t row : new_rows[i]) {
        sources[i].push_back(row == ~0U ? texts[random.Below(rows)] + " gone" : texts[row]);
      }
    }
    WriteField(files_, path, rows,
               {Store(sources[0], options, Storage::kFile), InMemory(sources[1], options)},
               new_rows);
  }
  return Must(OpenIndex(files_, path, rows)).Find(7);
}

Result<std::shared_ptr<const TextSearch>> Corpus::Open(const TextQuery& query,
                                                       Ranker ranker) const {
  std::vector<SearchedField> fields;
  fields.reserve(options_.size());
  for (std::size_t i = 0; i < options_.size(); ++i) fields.push_back({&options_[i], weights[i]});
  return TextSearch::Open(query, ranker, fields, parts_, MemoryBudget(1 << 30), Always(reads),
                          StopSignal());
}

Numbers Corpus::Find(const TextQuery& query) const {
  const auto search = Must(Open(query, Ranker::kNone));
  const StopSignal stop;
  Numbers found;
  std::uint32_t first = 0;
  for (std::uint32_t part = 0; part < parts_.size(); first += parts_[part++].rows) {
    Numbers rows = Upto(parts_[part].rows);
    Must(TextMatcher(search, part, reads, stop).Keep(rows));
    for (const std::uint32_t row : rows) found.push_back(first + row);
  }
  return found;
}

std::vector<double> Corpus::Scores(const TextQuery& query, Ranker ranker) const {
  const auto search = Must(Open(query, ranker));
  const StopSignal stop;
  std::vector<double> scores;
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    const Numbers rows = Upto(parts_[part].rows);
    scores.resize(scores.size() + rows.size());
    Must(TextMatcher(search, part, reads, stop)
             .Score(rows, scores.data() + scores.size() - rows.size()));
  }
  return scores;
}

}  // namespace winnow::text_test
