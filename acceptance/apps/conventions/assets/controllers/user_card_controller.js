import Saving from '../saving.js';

export default class extends Saving {
    static targets = ['name'];
    static values = { maxLength: Number };

    connect() {
        this.nameTarget.focus();
    }

    maxLengthValueChanged() {
        this.nameTarget.maxLength = this.maxLengthValue;
    }

    forgotten() {}
}
