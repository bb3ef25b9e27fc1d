// Beast is slow to compile, so no other file includes it.
#include "doors/http/request_reader.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <charconv>

#include "base/ascii.h"
#include "base/text.h"
#include "expr/format.h"
#include "net/door.h"
#include "net/input_share.h"
#include "sql/words.h"

namespace winnow::http {
namespace {

namespace beast = boost::beast;

// Many clients read no reply until they have sent all of their request, so a body that is refused
// is still read, up to this much.
constexpr std::uint64_t kDroppedBytesMax = std::uint64_t{1} << 30;

std::string_view Plain(beast::string_view text) { return {text.data(), text.size()}; }

}  // namespace

class RequestReader::Parser final : public beast::http::basic_parser<true> {
 public:
  Parser(const MemoryBudget& memory, std::size_t body_bytes_max)
      : body_bytes_max_(body_bytes_max),
        memory_limit_(memory.limit()),
        held_(memory, MemoryUse::kQueries) {
    header_limit(kHeadBytesMax);
    body_limit(boost::none);
  }

  Found Read(InputBuffer& input) {
    while (!is_broken_ && !is_done() && !(refusal && !is_told_)) {
      if (is_header_done() && std::exchange(waits_, false) && input.text().empty()) {
        return refusal ? Found::kEnd : Found::kContinue;
      }
      if (!Feed(input)) return Found::kNothing;
    }
    if (refusal) return std::exchange(is_told_, true) ? Found::kEnd : Found::kRefusal;
    request.body = body_.text();
    return Found::kRequest;
  }

  void Refuse(int status, std::string reason) {
    if (!refusal) refusal = Refusal{status, std::move(reason)};
    body_ = {};
    held_.Set(0);
  }

  // If the client has not been told to go on, it may never send its body.
  void RefuseBody(Refusal why) {
    Refuse(why.status, std::move(why.reason));
    waits_ = was_waiting_;
  }

  [[nodiscard]] std::size_t counted_bytes() const { return held_.bytes(); }

  Request request;
  std::optional<Refusal> refusal;

 private:
  // False if it needs more.
  bool Feed(InputBuffer& input) {
    // Some clients follow a body with a line's end.
    while (!got_some() && input.text().find_first_of("\r\n") == 0) input.Consume(1);
    if (input.text().empty()) return false;
    if (!got_some() && StartsLikeTls(input.text())) {
      Break(400, std::string(kTlsIsUnavailable));
      return true;
    }
    const bool was_in_head = !is_header_done();
    beast::error_code error;
    const std::size_t used = put({input.text().data(), input.text().size()}, error);
    input.Consume(used);
    head_bytes_ = was_in_head ? head_bytes_ + used : 0;
    const bool needs_more = error == beast::http::error::need_more;
    if (error == beast::http::error::header_limit ||
        head_bytes_ + (needs_more ? input.text().size() : 0) > kHeadBytesMax) {
      Break(431, "the request's headers are over " + Counted(kHeadBytesMax, "byte"));
    } else if (error && !needs_more) {
      Break(400, fmt::format("this is not an HTTP/1 request: {}", error.message()));
    }
    return is_broken_ || !needs_more;
  }

  // Where the request ends cannot be known, or is too far off.
  void Break(int status, std::string reason) {
    Refuse(status, std::move(reason));
    is_broken_ = true;
  }

  void Expect(std::uint64_t more_bytes) {
    const std::uint64_t bytes = body_bytes_ + std::min(more_bytes, 2 * kDroppedBytesMax);
    if (bytes > body_bytes_max_) {
      Refuse(413,
             "the request is over max_packet_size, which is " + Counted(body_bytes_max_, "byte"));
    }
    if (bytes > memory_limit_ || BytesToServe(bytes) > memory_limit_)
      Refuse(413, "the request needs more than the memory budget (memory_limit)");
    if (bytes > kDroppedBytesMax) is_broken_ = true;
  }

  std::size_t Keep(std::string_view piece) {
    body_bytes_ += piece.size();
    if (!refusal && !held_.Resize(BytesToServe(body_bytes_), "the request")) {
      Refuse(503, "the request does not fit what is left of the memory budget (memory_limit)");
    }
    for (std::string_view rest = piece; !refusal && !rest.empty();) {
      const std::span<char> room = body_.Room();
      const std::size_t copied = rest.copy(room.data(), room.size());
      body_.Filled(copied);
      rest.remove_prefix(copied);
    }
    return piece.size();
  }

  void on_request_impl(beast::http::verb, beast::string_view method, beast::string_view target,
                       int version, beast::error_code&) override {
    request.method = Plain(method);
    request.is_version_10 = version == 10;
    const std::size_t mark = std::min(target.find('?'), target.size());
    request.path = Plain(target.substr(0, mark));
    request.query = Plain(target.substr(std::min(mark + 1, target.size())));
  }

  void on_field_impl(beast::http::field name, beast::string_view, beast::string_view given,
                     beast::error_code&) override {
    using enum beast::http::field;
    if (is_header_done()) return;  // A trailer.
    const std::string_view value = Plain(given);
    if (name == host) request.host = value;
    if (name == origin) request.origin = value;
    if (name == authorization) request.authorization = value;
    if (name == expect) {
      was_waiting_ = waits_ = !request.is_version_10;
      if (!SameWord(value, "100-continue")) Break(417, "Expect can only be 100-continue");
    }
    if (name == transfer_encoding && !SameWord(value, "chunked")) {
      Break(501, fmt::format("Transfer-Encoding {} is not supported", QuotedExcerpt(value)));
    }
    if (name == content_encoding && !SameWord(value, "identity")) {
      Refuse(415, fmt::format("Content-Encoding {} is not supported", QuotedExcerpt(value)));
    }
  }

  void on_header_impl(beast::error_code&) override {
    request.keeps_alive = keep_alive();
    Expect(content_length().value_or(0));
  }

  void on_chunk_header_impl(std::uint64_t size, beast::string_view, beast::error_code&) override {
    Expect(size);
  }
  std::size_t on_body_impl(beast::string_view piece, beast::error_code&) override {
    return Keep(Plain(piece));
  }
  std::size_t on_chunk_body_impl(std::uint64_t, beast::string_view piece,
                                 beast::error_code&) override {
    return Keep(Plain(piece));
  }

  void on_response_impl(int, beast::string_view, int, beast::error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, beast::error_code&) override {}
  void on_finish_impl(beast::error_code&) override {}

  const std::size_t body_bytes_max_;
  const std::size_t memory_limit_;
  Reservation held_;
  InputBuffer body_;
  std::size_t head_bytes_ = 0;
  std::uint64_t body_bytes_ = 0;  // Kept or dropped.
  bool waits_ = false;            // For "100 Continue".
  bool was_waiting_ = false;
  bool is_told_ = false;  // Of the refusal.
  bool is_broken_ = false;
};

RequestReader::RequestReader(MemoryBudget memory, std::size_t body_bytes_max)
    : memory_(std::move(memory)),
      body_bytes_max_(body_bytes_max),
      parser_(std::make_unique<Parser>(memory_, body_bytes_max_)) {}

RequestReader::~RequestReader() = default;

RequestReader::Found RequestReader::Next(InputBuffer& input) {
  if (parser_->is_done() && !parser_->refusal) {
    parser_ = std::make_unique<Parser>(memory_, body_bytes_max_);
  }
  return parser_->Read(input);
}

void RequestReader::Refuse(Refusal refusal) { parser_->RefuseBody(std::move(refusal)); }

const Request& RequestReader::request() const { return parser_->request; }
bool RequestReader::has_head() const { return parser_->is_header_done(); }
const RequestReader::Refusal& RequestReader::refusal() const { return *parser_->refusal; }
std::size_t RequestReader::counted_bytes() const { return parser_->counted_bytes(); }

std::optional<std::string> FormValue(std::string_view form, std::string_view name) {
  while (!form.empty()) {
    const std::string_view pair = form.substr(0, form.find('&'));
    form.remove_prefix(std::min(pair.size() + 1, form.size()));
    if (!pair.starts_with(name) || !pair.substr(name.size()).starts_with('=')) continue;
    std::string value(pair.substr(name.size() + 1));
    std::ranges::replace(value, '+', ' ');
    return PercentDecoded(value);
  }
  return std::nullopt;
}

std::string PercentDecoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char* digits = text.data() + at + 1;
    std::uint8_t byte = 0;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return plain;
}

}  // namespace winnow::http
