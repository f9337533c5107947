// A camera writes the position into its files. Only the pixels survive being drawn on a canvas.

const LONGEST_SIDE = 1600;
const QUALITY = 0.85;

/** A new JPEG, upright and with no metadata, in base64. Rejects if the file is not a picture. */
export async function reencode(file) {
  const picture = await createImageBitmap(file);
  const shrink = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(picture.width * shrink);
  canvas.height = Math.ceil(picture.height * shrink);
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
  return canvas.toDataURL("image/jpeg", QUALITY).split(",")[1];
}
