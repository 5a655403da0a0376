<!-- Menus, widgets and layout, from the interface library. -->
<game title="Interface" size="960 600" background="#0c1020">
  <include library="interface"/>
  <var name="ui_accent" value="#ffb454"/>

  <!-- A template with the name of the library's is applied on top of it. -->
  <template name="panel"><shape corner="20"/></template>
  <template name="recruit" extends="setting">
    <var name="who" value="Nobody"/>
    <rect height="36"/><text value="{self.who}" size="16"/>
    <entity extends="caption"><text value="dismiss"/></entity>
    <on event="click"><destroy/></on>
  </template>

  <!-- A slot shows its item as a gem, lets it be dragged, and explains it. -->
  <var name="gems" value="['ruby': '#ff5c7a', 'jade': '#5ce0a0', 'opal': '#bfe6ff', 'coal': '#6c6a80']"/>
  <template name="gem"><shape points="-9,-12 9,-12 16,-3 0,15 -16,-3" gradient="linear-gradient(white, #999)"/></template>
  <template name="pocket" extends="slot">
    <rect width="48" height="48"/><entity name="icon" extends="gem"/>
    <on event="look"><set name="icon.shape.fill" to="get(game.gems, self.slot.value, 'none')"/></on>
    <on event="drag"><spawn extends="dragged gem"><shape fill="{icon.shape.fill}"/></spawn></on>
    <on event="tooltip"><let name="gem" to="self.slot.value"/><spawn extends="tooltip"><text value="A piece of {gem}"/></spawn></on>
  </template>

  <scene name="main">
    <var name="pouch" value="['ruby', 'jade', '', 'coal', 'opal', '']"/><var name="worn" value=""/>
    <var name="who" value="Wren"/>
    <var name="names" value="['Alder', 'Briar', 'Clover', 'Dunlin', 'Elm', 'Fennel', 'Gorse', 'Hazel', 'Ivy', 'Juniper']"/>
    <entity x="480" y="300"><shape box="960 600" gradient="radial-gradient(#2c2552, #0c1020)"/></entity>

    <entity extends="row">
      <rect anchor="top" cover="1 0" margin="32 24"/>
      <entity extends="heading"><text value="The Company of {scene.who}"/></entity>
      <entity extends="spacer"/>
      <entity extends="caption"><text value="{count('recruit')} OF 12"/></entity>
      <entity name="strength" extends="bar"><bar bind="count('recruit')" high="12"/></entity>
    </entity>

    <entity extends="row">
      <rect anchor="center" offset="0 16"/><layout gap="24" align="stretch"/><menu/>
      <entity extends="panel">
        <rect width="440"/>
        <entity name="stage" extends="element">
          <rect height="170"/><shape corner="12" fill="#00000040"/><mask corner="12"/>
          <entity name="hero" extends="element" scale="2"><rect anchor="center" offset="0 56"/><drawing file="../isle/hero.svg"/></entity>
          <entity name="pouch" extends="grid">
            <rect anchor="right" margin="8"/><layout columns="2" gap="4"/>
            <repeat count="6" as="i"><entity extends="pocket"><slot bind="scene.pouch[{i}]"/></entity></repeat>
          </entity>
          <entity name="brooch" extends="pocket"><rect anchor="left" margin="16"/><slot bind="scene.worn" accepts="item != 'coal'"/></entity>
        </entity>
        <entity name="naming" extends="field"><text value="Name"/><field bind="scene.who" most="16"/></entity>
        <entity name="sizing" extends="slider"><text value="Size"/><slider bind="hero.scale" low="1" high="2.6"/></entity>
        <entity extends="toggle"><text value="Face left"/><toggle bind="hero.flip_x"/></entity>
        <entity extends="toggle"><text value="Open to recruits"/><toggle bind="hire.widget.enabled"/></entity>
      </entity>
      <entity extends="panel">
        <rect width="432"/>
        <entity extends="row">
          <entity extends="image"><rect height="28"/><sprite image="../heist/parquet.png"/></entity>
          <entity extends="label"><text value="Recruits" weight="bold"/></entity>
        </entity>
        <entity name="roll" extends="list">
          <rect grow="1"/>
          <repeat count="9" as="i"><entity extends="recruit"><var name="who" value="{scene.names[i]}"/></entity></repeat>
        </entity>
        <entity name="hire" extends="button">
          <text value="Hire another"/>
          <on event="click">
            <spawn extends="recruit" parent="roll" scale="0.6" as="new"><var name="who" value="{choice(scene.names)}"/></spawn>
            <tween name="new.scale" to="1" seconds="0.3" ease="out_back"/><focus target="new"/>
          </on>
        </entity>
      </entity>
    </entity>

    <entity extends="caption"><rect anchor="bottom" margin="24"/><text value="Use the mouse, the arrows, Tab and Enter, or a gamepad"/></entity>
  </scene>

  <test name="the widgets set what they are bound to">
    <click target="naming"/><type text=" Ash"/><click text="Face left"/>
    <click target="{sizing.children[1]}" at="1 0.5"/><wait seconds="0.1"/>
    <expect that="scene.who == 'Wren Ash' and hero.flip_x and hero.scale == 2.6"/>
  </test>
  <test name="recruits come and go">
    <click text="Briar"/><wait seconds="0.1"/><expect that="strength.bar.value == 8"/>
    <click text="Hire another"/><wait seconds="0.1"/><expect that="strength.bar.value == 9 and roll.scroll.at == roll.scroll.most"/>
    <click text="Open to recruits"/><click text="Hire another"/><wait seconds="0.1"/><expect that="count('recruit') == 9"/>
  </test>
  <test name="a gem can be worn, and coal cannot">
    <drag target="{pouch.children[0]}" to="brooch"/><wait seconds="0.1"/>
    <drag target="{pouch.children[3]}" to="brooch"/><wait seconds="0.1"/>
    <expect that="scene.worn == 'ruby' and scene.pouch == ['', 'jade', '', 'coal', 'opal', '']"/>
  </test>
</game>
