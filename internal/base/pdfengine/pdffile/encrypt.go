package pdffile

//nolint:gosec // a file's own encryption decides the algorithms
import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"slices"
)

func inClear(plain []byte, _ bool) []byte { return plain }

// encrypter returns what encrypts an object's strings and stream as the rest of the file's are
// (ISO 32000-2, 7.6.3). pdfcpu has found the file's key, but encrypts only whole files.
func (f *File) encrypter(e entry) func(plain []byte, isStream bool) []byte {
	if f.ctx.E == nil {
		return inClear
	}
	settings := f.resolve(*f.ctx.Encrypt, 0)
	return func(plain []byte, isStream bool) []byte {
		method := "V2"
		if f.ctx.E.V >= 4 {
			filter := settings.Get("StrF")
			if isStream {
				filter = settings.Get("StmF")
			}
			method = settings.Get("CF", filter.Name(), "CFM").Name()
		}
		switch method {
		case "V2":
			stream, _ := rc4.NewCipher(objectKey(f.ctx.EncKey, e, "")) //nolint:gosec // see the imports; the key's length is valid
			sealed := make([]byte, len(plain))
			stream.XORKeyStream(sealed, plain)
			return sealed
		case "AESV2":
			return encryptAES(objectKey(f.ctx.EncKey, e, "sAlT"), plain)
		case "AESV3":
			return encryptAES(f.ctx.EncKey, plain)
		default:
			return plain
		}
	}
}

//nolint:gosec // see the imports; only the low bytes count
func objectKey(fileKey []byte, e entry, salt string) []byte {
	id := []byte{byte(e.number), byte(e.number >> 8), byte(e.number >> 16), byte(e.generation), byte(e.generation >> 8)}
	sum := md5.Sum(slices.Concat(fileKey, id, []byte(salt)))
	return sum[:min(len(fileKey)+len(id), len(sum))]
}

func encryptAES(key, plain []byte) []byte {
	block, _ := aes.NewCipher(key) // it has decrypted the file
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	sealed := slices.Concat(make([]byte, aes.BlockSize), plain, bytes.Repeat([]byte{byte(padding)}, padding))
	iv, body := sealed[:aes.BlockSize], sealed[aes.BlockSize:]
	_, _ = rand.Read(iv)
	cipher.NewCBCEncrypter(block, iv).CryptBlocks(body, body)
	return sealed
}
