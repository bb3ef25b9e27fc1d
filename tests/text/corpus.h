// Texts in indexes of each kind, and short ways to write queries of them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "support/memory_file_system.h"
#include "support/sections.h"
#include "text/index_file.h"
#include "text/text_matcher.h"

namespace winnow::text_test {

using Kind = TextQuery::Kind;
using Texts = std::vector<std::string>;  // Of one field, by row.
using Numbers = std::vector<std::uint32_t>;

TextQuery Word(std::string text, Numbers fields = {});
TextQuery Wild(std::string text);
TextQuery Fuzzy(std::string text, std::uint8_t edits);
TextQuery Of(Kind kind, std::vector<TextQuery> parts, std::uint32_t number = 0);
// With a part for each of the words that spaces part. A * is any word.
TextQuery OfWords(Kind kind, std::string_view words, std::uint32_t number = 0);
std::string Describe(const TextQuery& query);
Texts SplitAtSpaces(std::string_view text);

std::shared_ptr<const FieldIndex> InMemory(const Texts& texts, const AnalyzerOptions& options = {});
Result<IndexFile> OpenIndex(FileSystem& files, const std::string& path, std::uint32_t rows);
// Writes field 7.
void WriteField(FileSystem& files, const std::string& path, std::uint32_t rows,
                const std::vector<std::shared_ptr<const FieldIndex>>& indexes,
                const std::vector<Numbers>& new_rows);
Numbers Upto(std::size_t end);

enum class Storage : std::uint8_t {
  kMemory,
  kGrownMemory,  // More rows were added after these.
  kFile,
  kMergedFile,  // Of a file and a shuffled tail that interleave, each with rows that are gone.
};

class Corpus {
 public:
  // Splits the rows evenly among parts that are stored so.
  Corpus(const std::vector<Texts>& texts, std::vector<AnalyzerOptions> options,
         const std::vector<Storage>& parts = {Storage::kFile});

  [[nodiscard]] Result<std::shared_ptr<const TextSearch>> Open(const TextQuery& query,
                                                               Ranker ranker) const;
  // Over all parts.
  [[nodiscard]] Numbers Find(const TextQuery& query) const;
  [[nodiscard]] std::vector<double> Scores(const TextQuery& query, Ranker ranker) const;

  [[nodiscard]] const std::vector<SearchedPart>& parts() const { return parts_; }
  std::vector<double> weights;
  mutable ReadStream reads;

 private:
  std::shared_ptr<const FieldIndex> Store(const Texts& texts, const AnalyzerOptions& options,
                                          Storage storage);

  MemoryFileSystem files_;
  int next_file_ = 0;
  std::vector<AnalyzerOptions> options_;
  std::vector<SearchedPart> parts_;
};

}  // namespace winnow::text_test
