<!-- The title, the HUD, the choice of upgrades and the ending. -->
<library>
  <var name="ui_accent" value="#b8f060"/><var name="ui_paper" value="#1f1830"/><var name="ui_ink" value="#fff4dc"/>
  <sound name="dusk" file="dusk.ogg" volume="0.5"/>
  <sound name="fanfare" wave="square" pitch="D5 F5 A5 D6 A5 D6" seconds="0.45" volume="0.25"/>

  <template name="outlined" extends="label"><text stroke="#1a1226" stroke_width="1"/></template>
  <template name="icon" extends="image"><var name="upgrade" type="text"/><sprite image="things.png" grid="16 16" frame="{index(keys(game.upgrades), self.upgrade)}"/></template>
  <template name="meter" extends="bar"><shape fill="#1a1226" stroke="#1a1226" stroke_width="2"/></template>
  <template name="wide_button" extends="button"><rect height="18"/></template>
  <template name="pause_items">
    <entity extends="button"><text value="Start again"/><on event="click"><new_game scene="night" transition="iris"/></on></entity>
    <entity extends="button"><text value="Main menu"/><on event="click"><new_game transition="fade"/></on></entity>
  </template>

  <scene name="title" pausable="false" ambient="#8880c8">
    <entity extends="garden"/>
    <entity><camera zoom="2"/><light radius="200" color="#ffd9a0" shadows="false"/></entity>
    <entity extends="gnome_body" x="-72" y="30"/>
    <entity extends="gnome_body" x="72" y="30" flip_x="true"><var name="seat" value="1"/></entity>
    <repeat count="70" as="i">
      <entity x="{cos(i * 137.5) * (120 + i * 0.9)}" y="{sin(i * 137.5) * (72 + i / 2) + 10}" flip_x="{self.x gt 0}">
        <sprite image="{'slug.png' if i % 4 else 'snail.png'}" grid="{'16 16' if i % 4 else '22 20'}"/><animation fps="5" time="{random()}"/>
      </entity>
    </repeat>
    <entity layer="hud" x="320" y="84"><sprite image="logo.png"/><oscillate y="2" seconds="3"/></entity>
    <entity extends="outlined" x="320" y="138"><text value="Hold the lawn until dawn"/></entity>
    <entity extends="menu">
      <rect width="150" offset="0 58"/>
      <entity extends="wide_button"><text value="One gnome"/><on event="click"><set name="game.players" to="1"/><new_game scene="night" transition="iris"/></on></entity>
      <entity extends="wide_button"><text value="Two gnomes"/><on event="click"><set name="game.players" to="2"/><new_game scene="night" transition="iris"/></on></entity>
      <entity extends="toggle"><rect height="18"/><text value="Short night"/><toggle bind="game.short"/></entity>
      <entity extends="settings_button wide_button"/><entity extends="quit_button wide_button"/>
      <entity extends="caption"><text value="Best: {game.best} squashed"/></entity>
    </entity>
    <entity extends="label">
      <rect anchor="bottom" cover="1 0" height="18"/><shape fill="{game.ui_paper}"/>
      <text value="Walk with [color=#ff7a66]W A S D[/color], [color=#6fc0ff]the arrows[/color] or a gamepad. Your weapons fire by themselves."/>
    </entity>
    <on event="start"><music sound="dusk" fade="1"/></on>
  </scene>

  <template name="night_hud" extends="element">
    <rect anchor="center" cover="1 1"/>
    <entity extends="meter">
      <rect anchor="top" cover="1 0" height="5"/><bar bind="scene.dew / scene.needed"/><entity name="level"><shape fill="#5fd8f5"/></entity>
    </entity>
    <entity extends="outlined"><rect anchor="top_left" margin="8"/><text value="Level {game.level}" fill="#5fd8f5"/></entity>
    <entity extends="panel">
      <rect anchor="top" margin="8" width="72" padding="3"/><layout gap="0"/>
      <entity extends="label"><text value="{scene.hour}:00" size="20"/></entity>
      <entity extends="label"><text value="{scene.pests} pests"/></entity>
    </entity>
    <entity extends="outlined" y="-90">
      <text size="20" opacity="0" fill="#ffd84a"/>
      <on event="news">
        <set name="self.text.value" to="event.words"/><tween name="self.text.opacity" to="1" seconds="0.2"/>
        <wait seconds="2.2"/><tween name="self.text.opacity" to="0" seconds="0.4"/>
      </on>
    </entity>
  </template>

  <!-- On a layer that one camera shows, so its anchors are those of that player's view. -->
  <template name="player_hud" extends="column">
    <var name="gnome" type="entity"/>
    <rect anchor="bottom_left" margin="8"/><layout gap="3" align="start"/>
    <entity name="kit" extends="row">
      <layout gap="5"/>
      <repeat count="{len(game.upgrades)}" as="i">
        <entity extends="icon" visible="false">
          <var name="upgrade" value="{keys(game.upgrades)[i]}"/><var name="rank" value="0"/>
          <entity extends="outlined" x="6" y="5"><text value="{parent.rank}"/></entity>
          <on event="upgraded"><set name="self.rank" to="game.ranks[parent.parent.gnome.seat][self.upgrade]"/><set name="self.visible" to="self.rank gt 0"/></on>
        </entity>
      </repeat>
    </entity>
    <entity extends="meter">
      <var name="gnome" value="{parent.gnome}"/>
      <rect width="120" height="11"/><bar bind="self.gnome.hp / self.gnome.full"/>
      <entity name="level"><shape fill="{game.colors[parent.gnome.seat]}"/></entity>
      <entity extends="outlined" z="1"><text value="{ceil(parent.gnome.hp) or ('Waking soon' if count('lantern') else 'Stone')}"/></entity>
    </entity>
  </template>
  <template name="queen_bar" extends="meter">
    <var name="queen" type="entity"/>
    <rect anchor="top" margin="52" width="200" height="11"/><bar bind="self.queen.hp / self.queen.full if self.queen else 0"/>
    <entity name="level"><shape fill="#f07fb0"/></entity><entity extends="outlined" z="1"><text value="The Queen"/></entity>
    <on event="dawn"><destroy/></on>
  </template>

  <!-- Both players choose at once, so each has a cursor of their own, moved by their own axis. -->
  <template name="chooser" extends="column player">
    <var name="at" value="0"/><var name="done" value="false"/>
    <var name="offers" value="{shuffle([id for id in game.upgrades if game.ranks[self.seat][id] lt game.upgrades[id].most])[:3]}"/>
    <rect anchor="{[(self.seat + 0.5) / game.players, 0.6]}" width="0"/><layout gap="5" align="center"/>
    <on event="start">
      <each of="{self.offers}" as="id"><spawn extends="card" parent="self"><var name="upgrade" value="{id}"/></spawn></each>
      <spawn extends="outlined" parent="self"><text value="{keys_of('choose' + parent.inputs[0])} or (A) to choose" fill="{game.colors[self.seat]}"/></spawn>
      <set name="self.done" to="not self.offers"/>
    </on>
    <!-- The pause keeps a key that was held for walking from moving the cursor. -->
    <on when="abs(self.down) gt 0.5" if="time gt 0.1 and not self.done">
      <set name="self.at" to="(self.at + sign(self.down)) % len(self.offers)"/><play sound="ui_move"/>
    </on>
    <on event="press" if="event.control in ['choose' + n for n in self.inputs]"><emit event="chosen" target="self"/></on>
    <on event="chosen" if="not self.done">
      <add name="game.ranks[self.seat][self.offers[self.at]]" by="1"/><set name="self.done" to="true"/><play sound="ui_click"/>
    </on>
  </template>
  <template name="card" extends="panel">
    <var name="upgrade" type="text"/><var name="place" value="{index(parent.offers, self.upgrade)}"/><var name="rank" value="{game.ranks[parent.seat][self.upgrade]}"/>
    <rect width="240" height="54"/><layout direction="row" gap="8" align="center"/><widget focusable="false"/>
    <entity extends="icon"><var name="upgrade" value="{parent.upgrade}"/><rect width="32" height="32"/></entity>
    <entity extends="column">
      <layout align="start"/>
      <entity extends="label">
        <text value="[b]{game.upgrades[parent.parent.upgrade].name}[/b]  [color=#ffd84a]{'Rank ' + text(parent.parent.rank + 1) if parent.parent.rank else 'New!'}[/color]"/>
      </entity>
      <entity extends="caption"><text value="{game.upgrades[parent.parent.upgrade].about}" wrap="180" align="left" opacity="0.75"/></entity>
    </entity>
    <on event="tick">
      <let name="lit" to="parent.at == self.place"/>
      <set name="self.shape.stroke" to="game.colors[parent.seat] if lit else '#4a5070'"/>
      <set name="self.shape.fill" to="mix(game.ui_paper, game.colors[parent.seat], lit * (0.45 if parent.done else 0.2))"/>
      <set name="self.visible" to="lit or not parent.done"/>
    </on>
    <on event="hover" if="not parent.done"><set name="parent.at" to="self.place"/></on>
    <on event="click" if="not parent.done"><set name="parent.at" to="self.place"/><emit event="chosen" target="parent"/></on>
  </template>
  <scene name="level_up" background="#120a30b0">
    <entity extends="outlined" x="320" y="78"><text value="[wave]Level {game.level}[/wave]" size="30" fill="#5fd8f5"/></entity>
    <repeat count="{game.players}" as="seat"><entity extends="chooser"><var name="seat" value="{seat}"/></entity></repeat>
    <on event="start"><play sound="fanfare"/></on>
    <on when="false not in [chooser.done for chooser in all('chooser')]"><wait seconds="0.2"/><pop/></on>
  </scene>

  <scene name="ending" pausable="false">
    <entity extends="menu">
      <rect width="230" padding="12" anchor="bottom" margin="12"/><layout gap="4"/>
      <entity extends="heading"><text value="{'Good morning!' if game.won else 'Slimed!'}" fill="{'#ffd84a' if game.won else '#f07fb0'}"/></entity>
      <entity extends="caption"><text value="{'The lettuces are safe.' if game.won else 'Not a leaf was left.'}"/></entity>
      <entity extends="row">
        <layout justify="center" gap="20"/>
        <entity extends="stat"><var name="caption" value="Squashed"/><text value="{game.squashed}"/></entity>
        <entity extends="stat"><var name="caption" value="Level"/><text value="{game.level}"/></entity>
        <entity extends="stat"><var name="caption" value="Best"/><text value="{game.best}"/></entity>
      </entity>
      <entity extends="pause_items"/>
    </entity>
    <on event="start"><set name="game.best" to="max(game.best, game.squashed)"/><play sound="fanfare" speed="{1 if game.won else 0.5}"/></on>
  </scene>
</library>
