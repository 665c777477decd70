package letter

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxAttribution = 400 // bytes
	maxWraps       = 3   // lines of one attribution
	maxHeaderLines = 12
)

var (
	wrote = regexp.MustCompile(`(?i)(wrote|writes|schrieb|écrit|escribió|scritto|escreveu|schreef|skrev|skrifaði|kirjoitti|napisał|napsal|írta|yazdı|написа|пише|έγραψε|写道|寫道|書きました|작성|@).*[:：]$`)
	date  = regexp.MustCompile(`\b(19|20)\d\d|\d[./]\d\d?[./]\d\d`)
	// A dated attribution opens with one of these words, or with its date.
	opener = regexp.MustCompile(`^((On|Am|Le|El|Il|Em|Op|Den|På|Dne|W dniu|Στις) |在|于|\d|\pL{2,3}\.?,? \d)`)

	originalMark = regexp.MustCompile(`(?i)^-{2,} ?(original message|ursprüngliche nachricht|message d'origine|mensaje original|messaggio originale|mensagem original|oorspronkelijk bericht|исходное сообщение|原始邮件|元のメッセージ) ?-{2,}$`)
	forwardMark  = regexp.MustCompile(`(?i)^(-{2,} ?|begin |anfang der |début du )?(forwarded message|weitergeleiteten? nachricht|message (transféré|réexpédié)|mensaje reenviado|messaggio inoltrato|mensagem encaminhada|doorgestuurd bericht)( ?-{2,}| ?:)$`)
	forwardTitle = regexp.MustCompile(`(?i)^\s*(fwd?|wg|tr|rv|enc|転送|转发) ?[:：]`)
	rule         = regexp.MustCompile(`^[_-]{8,}$`)

	fromField  = field(`from|von|de|da|van|från|fra|od|от|kimden|差出人|发件人|寄件者|보낸 사람`)
	sentField  = field(`sent|date|gesendet|datum|envoyé|enviad[oa]( el| em)?|fecha|inviato|data|verzonden|skickat|sendt|wysłano|отправлено|tarih|送信日時|发送时间|寄件日期|보낸 날짜`)
	otherField = field(`to|cc|subject|importance|an|betreff|à|objet|para|asunto|assunto|a|oggetto|aan|onderwerp|till|til|ämne|emne|do|temat|кому|тема|kime|konu|宛先|件名|收件人|主题|主旨|받는 사람|제목`)
)

func field(names string) *regexp.Regexp { return regexp.MustCompile(`(?i)^\*?(` + names + `) ?[:：]`) }

// IsForward reports whether a subject is that of a forward, whose quoted text is its point.
func IsForward(subject string) bool { return forwardTitle.MatchString(subject) }

// StripQuotes returns text without the lines that it quotes, and those that introduce them. Answers between
// quotations stay, and so does a forwarded message. A text that is all quotation is returned whole.
// Earlier are the texts of the messages that it may quote.
func StripQuotes(text string, earlier ...string) string {
	lines := slices.CompactFunc(trimBlank(strings.Split(text, "\n")), bothBlank)
	var kept []string
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if isQuoted(line) {
			if i == 0 || !isQuoted(lines[i-1]) {
				kept = withoutAttribution(kept)
			}
		} else if forwardMark.MatchString(line) {
			kept, i = append(kept, lines[i:]...), len(lines)
		} else if header := headerLength(lines[i:]); header == 0 {
			if len(kept) == 0 || !bothBlank(kept[len(kept)-1], line) {
				kept = append(kept, lines[i])
			}
		} else if rest := trimBlank(lines[i+header:]); len(rest) > 0 && isQuoted(rest[0]) {
			kept, i = withoutRule(kept), i+header-1
		} else {
			kept, i = append(withoutRule(kept), answersIn(rest, phrasesOf(earlier))...), len(lines)
		}
	}
	kept = trimBlank(kept)
	if len(kept) == 0 {
		return text
	}
	return strings.Join(kept, "\n")
}

// phrases holds each word of some texts, and each pair of neighbours.
type phrases map[[2]string]bool

func phrasesOf(texts []string) phrases {
	said := phrases{}
	for _, text := range texts {
		previous := ""
		for _, word := range wordsOf(text) {
			said[[2]string{"", word}], said[[2]string{previous, word}], previous = true, true, word
		}
	}
	return said
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (p phrases) hold(line string) bool {
	previous := ""
	for _, word := range wordsOf(line) {
		if !p[[2]string{previous, word}] {
			return false
		}
		previous = word
	}
	return true
}

// answersIn returns what a writer added within a quotation that has no marks, as Outlook's has none.
// Only the earlier messages can tell, so one that is mostly unknown to them goes whole.
func answersIn(quotation []string, said phrases) (answers []string) {
	var known, unknown int
	for _, line := range quotation {
		switch bare := strings.TrimSpace(line); {
		case len(wordsOf(bare)) == 0 || isQuoted(bare) || isField(bare) || originalMark.MatchString(bare):
		case said.hold(bare):
			known++
		default:
			answers, unknown = append(answers, line), unknown+1
		}
	}
	if known*4 < unknown || unknown == 0 {
		return nil
	}
	return append([]string{""}, answers...)
}

func isQuoted(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), ">") }

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func bothBlank(a, b string) bool { return isBlank(a) && isBlank(b) }

func isField(line string) bool {
	return fromField.MatchString(line) || sentField.MatchString(line) || otherField.MatchString(line)
}

func trimBlank(lines []string) []string {
	for len(lines) > 0 && isBlank(lines[0]) {
		lines = lines[1:]
	}
	return trimBlankEnd(lines)
}

func trimBlankEnd(lines []string) []string {
	for len(lines) > 0 && isBlank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func withoutRule(lines []string) []string {
	if lines = trimBlankEnd(lines); len(lines) > 0 && rule.MatchString(strings.TrimSpace(lines[len(lines)-1])) {
		return lines[:len(lines)-1]
	}
	return lines
}

// withoutAttribution drops the last lines if they say who wrote a quotation. One that is
// wrapped must be dated and hold no end of a sentence, so that it never takes in an answer.
func withoutAttribution(all []string) []string {
	lines := trimBlankEnd(all)
	joined := ""
	for n := 1; n <= min(maxWraps, len(lines)); n++ {
		line := strings.TrimSpace(lines[len(lines)-n])
		if joined = strings.TrimSpace(line + " " + joined); line == "" || len(joined) > maxAttribution || strings.ContainsAny(line[len(line)-1:], ".!?") {
			break
		}
		if wrote.MatchString(joined) && date.MatchString(joined) && (opener.MatchString(line) || n == 1 && strings.Contains(line, "@")) {
			return lines[:len(lines)-n]
		}
	}
	if n := len(lines) - 1; n >= 0 && len(lines[n]) <= maxAttribution && strings.Contains(lines[n], "> ") && wrote.MatchString(strings.TrimSpace(lines[n])) {
		return lines[:n] // a name, an address and a verb
	}
	return all
}

// headerLength returns how many of the first lines are the fields with which Outlook begins a quotation, or 0.
func headerLength(lines []string) int {
	first := strings.TrimSpace(lines[0])
	marked := originalMark.MatchString(first)
	if !marked && !fromField.MatchString(first) {
		return 0
	}
	length, sent, other := 1, false, false
	for i, line := range lines[1:min(len(lines), maxHeaderLines)] {
		if line = strings.TrimSpace(line); line == "" && length > 1 || isQuoted(line) {
			break
		} else if isField(line) {
			length, sent, other = i+2, sent || sentField.MatchString(line), other || otherField.MatchString(line)
		}
	}
	// A journey has a From, a Date and a To as well, but no address or time of day.
	if marked || sent && other && (strings.Contains(first, "@") || stamp.MatchString(strings.Join(lines[1:length], "\n"))) {
		return length
	}
	return 0
}

var stamp = regexp.MustCompile(`(?is)\d:\d\d.*\n\*?(subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|emne|temat|тема|konu|件名|主题|主旨|제목) ?[:：]`)
