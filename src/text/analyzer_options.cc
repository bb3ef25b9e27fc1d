#include "text/analyzer_options.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "text/stemmer.h"
#include "text/tokenizer.h"

namespace winnow {
namespace {

constexpr std::size_t kStopWordsMax = 4096;
constexpr std::uint32_t kWordLengthMinMax = 32;

struct StopList {
  std::string_view language;
  std::string_view words;
};

// Articles, and the commonest conjunctions, prepositions, pronouns and forms of "to be" and "to
// have". Negations are not here, since they change what a text says.
constexpr std::array<StopList, 8> kStopLists = {{
    {"de",
     "aber als am an auch auf aus bei bin bis das dass dem den der des die du ein eine einem einen "
     "einer eines er es für hat ich ihr im in ist mit nach oder sich sie sind und vom von war wie "
     "wir zu zum zur"},
    {"en",
     "a an and are as at be been but by for from had has have he her his i if in into is it its of "
     "on or our she so than that the their them then there these they this those to was we were "
     "which with you your"},
    {"es",
     "a al como con de del el ella ellos en es esta este fue ha la las le les lo los me o para "
     "pero "
     "por que se son su sus un una unas unos y yo"},
    {"fr",
     "à au aux avec c ce ces cette d dans de des du elle en est et il ils j je l la le les leur "
     "mais nous ou par pour qu que qui s sa se ses sont sur un une vous"},
    {"it",
     "a al alla che con da dal dei del della di e gli ha i il in io l la le lo ma nel nella o per "
     "si sono su sul tra un una uno"},
    {"nl",
     "aan als bij dat de den der die dit een en er had heeft het hij ik in is je maar met naar of "
     "om op te tot uit van voor was we ze zijn"},
    {"pt",
     "a ao aos as com como da das de do dos e ela ele em eu foi mas na nas no nos o os ou para "
     "pela pelo por que se seu sua um uma"},
    {"ru",
     "а бы был была были было в во вы для до его ее же за и из или их к как ко ли мы на но о об он "
     "она они оно от по при с со то ты у что это я"},
}};

}  // namespace

Result<void> AnalyzerOptions::Check() const {
  if (stop_words.size() > kStopWordsMax) {
    return Fail(ErrorCode::kInvalidInput, "there are {} stop words, and the limit is {}",
                stop_words.size(), kStopWordsMax);
  }
  for (const std::string& word : stop_words) {
    if (word.size() <= kWordBytesMax) continue;
    return Fail(ErrorCode::kInvalidInput, "a stop word has {} bytes, and the limit is {}",
                word.size(), kWordBytesMax);
  }
  for (const char& mark : word_punctuation) {
    constexpr std::string_view kMarks = R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)";
    if (kMarks.find(mark) != std::string_view::npos) continue;
    return Fail(ErrorCode::kInvalidInput,
                "only ASCII punctuation can be made part of words, and '{}' has something else",
                Printable(word_punctuation));
  }
  if (word_length_min > kWordLengthMinMax) {
    return Fail(ErrorCode::kInvalidInput, "the least length of a word is {}, and the limit is {}",
                word_length_min, kWordLengthMinMax);
  }
  if (!stemmer.empty()) WINNOW_TRY(Stemmer::Open(stemmer));
  return {};
}

void AnalyzerOptions::Write(ByteWriter& out) const {
  out.PutArray(stemmer);
  out.Put(static_cast<std::uint32_t>(stop_words.size()));
  for (const std::string& word : stop_words) out.PutArray(word);
  out.PutArray(word_punctuation);
  out.Put(word_length_min);
  out.Put(stemmed_length_min);
  out.PutFlag(keeps_accents);
  out.PutFlag(keeps_exact_words);
  out.PutFlag(reads_lexemes);
}

AnalyzerOptions AnalyzerOptions::Read(ByteReader& in) {
  AnalyzerOptions options;
  options.stemmer = in.GetString();
  for (auto left = in.Get<std::uint32_t>(); left > 0 && in.ok(); --left) {
    options.stop_words.push_back(in.GetString());
  }
  options.word_punctuation = in.GetString();
  options.word_length_min = in.Get<std::uint32_t>();
  options.stemmed_length_min = in.Get<std::uint32_t>();
  options.keeps_accents = in.GetFlag();
  options.keeps_exact_words = in.GetFlag();
  options.reads_lexemes = in.GetFlag();
  return options;
}

void AppendLexeme(std::string_view lexeme, std::uint16_t position, std::string& text) {
  text += {'\0', static_cast<char>(position & 0xff), static_cast<char>(position >> 8)};
  text += lexeme;
}

Result<std::vector<std::string>> StopWordsOf(std::string_view language) {
  std::string known;
  for (const StopList& list : kStopLists) {
    known += known.empty() ? "" : ", ";
    known += list.language;
    if (list.language != language) continue;
    std::vector<std::string> words;
    for (std::size_t begin = 0; begin < list.words.size();) {
      const std::size_t end = std::min(list.words.find(' ', begin), list.words.size());
      words.emplace_back(list.words.substr(begin, end - begin));
      begin = end + 1;
    }
    return words;
  }
  return Fail(ErrorCode::kInvalidInput, "there is no list of stop words for '{}'; there are {}",
              Printable(language), known);
}

}  // namespace winnow
