import { api, ApiError, type Input, type Operation } from "../api/client";
import type { Schemas } from "../api/types";

type Ceremony = Schemas["Ceremony"];

export const hasPasskeys = () =>
  "PublicKeyCredential" in window && "parseCreationOptionsFromJSON" in PublicKeyCredential;

async function answer(challenge: string, asked: Promise<Credential | null>) {
  const credential = await asked.catch((error: unknown) => {
    // Browsers do not say whether someone cancelled or had no passkey, so as not to tell sites.
    const isHeld = error instanceof DOMException && error.name === "InvalidStateError";
    throw new ApiError(400, { code: isHeld ? "passkey_held" : "passkey_unused", message: "", remedy: "" });
  });
  const json = (credential as PublicKeyCredential).toJSON() as Record<string, unknown>;
  return { body: { challenge, credential: json } };
}

export function createPasskey({ challenge, options }: Ceremony) {
  const json = options as unknown as PublicKeyCredentialCreationOptionsJSON;
  const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(json);
  return answer(challenge, navigator.credentials.create({ publicKey }));
}

export function showPasskey({ challenge, options }: Ceremony) {
  const json = options as unknown as PublicKeyCredentialRequestOptionsJSON;
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(json);
  return answer(challenge, navigator.credentials.get({ publicKey }));
}

/** Makes a change, asking for the passkey first if the server wants to see it again. */
export async function change<Name extends Operation>(name: Name, input: Input<Name>) {
  try {
    return await api(name, input);
  } catch (error) {
    if (!(error instanceof ApiError && error.problem.code === "passkey_needed")) throw error;
    await api("finish_step_up", await showPasskey(await api("start_step_up", {})));
    return api(name, input);
  }
}
