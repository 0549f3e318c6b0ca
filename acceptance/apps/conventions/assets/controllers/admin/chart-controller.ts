import { Controller } from '@hotwired/stimulus';

export default class extends Controller<HTMLElement> {
    static values = { points: { type: Array, default: [] } };

    draw = (): void => {};
}
