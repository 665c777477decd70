package pdffile

import (
	"maps"
	"slices"
	"unicode"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

// Object is a value in a file, with references followed. Real files have wrong types and dangling
// references anywhere, so reading never fails: what is not there, or is something else, is zero.
type Object struct {
	file  *File
	value types.Object
	// raw is the value as its container has it, which may be a reference.
	raw types.Object
	// owner is the number of the indirect object that it is, or lies within.
	owner int
}

func (f *File) resolve(raw types.Object, owner int) Object {
	o := Object{file: f, value: raw, raw: raw, owner: owner}
	if ref, ok := raw.(types.IndirectRef); ok {
		o.owner = ref.ObjectNumber.Value()
		if o.value = f.changed[o.owner]; o.value == nil {
			o.value, _ = f.ctx.Dereference(ref)
		}
	}
	return o
}

// Exists reports whether o is anything but null.
func (o Object) Exists() bool { return o.value != nil }

// Raw returns what stands for o in another object: its reference, if it has one.
func (o Object) Raw() types.Object { return o.raw }

// ID returns o's object number, or 0 if it lies within another.
func (o Object) ID() int {
	if _, ok := o.raw.(types.IndirectRef); ok {
		return o.owner
	}
	return 0
}

func (o Object) dict() types.Dict {
	if stream, ok := o.value.(types.StreamDict); ok {
		return stream.Dict
	}
	dict, _ := o.value.(types.Dict)
	return dict
}

// IsDict reports whether o is a dictionary, with no stream.
func (o Object) IsDict() bool {
	_, ok := o.value.(types.Dict)
	return ok
}

// IsStream reports whether o is a stream.
func (o Object) IsStream() bool {
	_, ok := o.value.(types.StreamDict)
	return ok
}

// Get follows keys through dictionaries.
func (o Object) Get(keys ...string) Object {
	for _, key := range keys {
		o = o.file.resolve(o.dict()[key], o.owner)
	}
	return o
}

// Keys returns a dictionary's keys, sorted.
func (o Object) Keys() []string { return slices.Sorted(maps.Keys(o.dict())) }

// Items returns an array's members. Anything else that exists is its own only member.
func (o Object) Items() (items []Object) {
	array, ok := o.value.(types.Array)
	if !ok && o.Exists() {
		return []Object{o}
	}
	for _, item := range array {
		items = append(items, o.file.resolve(item, o.owner))
	}
	return items
}

// Name returns a name's bytes.
func (o Object) Name() string {
	name, _ := o.value.(types.Name)
	return string(name)
}

// Text returns a text string, or a stream that holds one.
func (o Object) Text() (text string) {
	switch value := o.value.(type) {
	case types.StringLiteral:
		text, _ = types.StringLiteralToString(value)
	case types.HexLiteral:
		text, _ = types.HexLiteralToString(value)
	case types.StreamDict:
		text, _ = types.HexLiteralToString(types.NewHexLiteral(o.Content()))
	}
	return text
}

// Content returns a stream's decoded bytes.
func (o Object) Content() []byte {
	stream, ok := o.value.(types.StreamDict)
	if !ok {
		return nil
	}
	content, _ := stream.DecodeLengthWithLimit(-1, maxDecoded)
	return content
}

// True reports whether o is the boolean true.
func (o Object) True() bool {
	value, _ := o.value.(types.Boolean)
	return bool(value)
}

// Number returns an integer or a real.
func (o Object) Number() float64 {
	if integer, ok := o.value.(types.Integer); ok {
		return float64(integer)
	}
	value, _ := o.value.(types.Float)
	return float64(value)
}

// Int returns a number's whole part.
func (o Object) Int() int { return int(o.Number()) }

// Numbers returns an array of numbers.
func (o Object) Numbers() (numbers []float64) {
	for _, item := range o.Items() {
		numbers = append(numbers, item.Number())
	}
	return numbers
}

// Set gives a key of a dictionary a value, or removes it if that is nil. o must be a dictionary.
func (o Object) Set(key string, value types.Object) {
	dict := o.value.(types.Dict)
	if value != nil {
		dict[key] = value
	} else if _, ok := dict[key]; ok {
		delete(dict, key)
	} else {
		return
	}
	if o.file.changed[o.owner] == nil {
		o.file.changed[o.owner] = o.file.ctx.Table[o.owner].Object
	}
}

// Append adds a member to the array under a key. It works on a copy, as pages may share an array.
func (o Object) Append(key string, member types.Object) {
	array, _ := o.Get(key).value.(types.Array)
	o.Set(key, append(slices.Clip(array), member))
}

// Text returns a text string.
func Text(text string) types.Object {
	for _, r := range text {
		if r > unicode.MaxASCII {
			return types.NewHexLiteral([]byte(types.EncodeUTF16String(text)))
		}
	}
	return types.NewHexLiteral([]byte(text))
}
